add_library(warpfit_cuda OBJECT ${cuda_sources})
# A kernel that spills or uses local memory is a warning, and so an error under ./dev.
target_compile_options(warpfit_cuda PRIVATE
    $<$<BOOL:${WARPFIT_LINEINFO}>:-lineinfo>
    -Xptxas=--warn-on-spills,--warn-on-local-memory-usage
    -Xcompiler=-fno-exceptions,-fno-threadsafe-statics)
target_link_libraries(warpfit_cuda PUBLIC CUDA::cudart_static ${CMAKE_DL_LIBS})
