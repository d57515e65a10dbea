add_library(warpfit_cuda OBJECT ${cuda_sources})
target_compile_options(warpfit_cuda PRIVATE $<$<BOOL:${WARPFIT_LINEINFO}>:-lineinfo>)
target_link_libraries(warpfit_cuda PUBLIC CUDA::cudart_static ${CMAKE_DL_LIBS})

# A kernel that spills or uses local memory is a warning, and so an error under ./dev.
# Thrust's kernels are not ours to tune, and it reports failures by throwing.
set(own_sources ${cuda_sources})
list(REMOVE_ITEM own_sources ${CMAKE_CURRENT_SOURCE_DIR}/sort.cu)
set_property(SOURCE ${own_sources} PROPERTY COMPILE_OPTIONS
    -Xptxas=--warn-on-spills,--warn-on-local-memory-usage
    -Xcompiler=-fno-exceptions,-fno-threadsafe-statics)
