set(portable_sources crew.c dense.c device.c matrix.c search.c transpose.c word2vec_copies.c
                     word2vec_schedule.c)
file(GLOB hot_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM hot_sources ${portable_sources} no_cuda.c word2vec_bfloat16.c)

add_library(warpfit_cpu OBJECT ${portable_sources})
target_link_libraries(warpfit_cpu PUBLIC OpenMP::OpenMP_C PkgConfig::openblas)
set(cpu_backends warpfit_cpu)

# The emulated build keeps each width but not its instructions, so that any CPU can test all.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT WARPFIT_EMULATED)
    set(avx2_options -mavx2 -mfma -mprfchw)
    set(avx512_options -mavx512f -mfma -mprfchw)
    set_source_files_properties(word2vec_bfloat16.c PROPERTIES COMPILE_OPTIONS -mavx512bf16)
endif()

# The hot loops are compiled once for each instruction set, and chosen at run time.
function(add_instruction_set name lanes)
    add_library(warpfit_${name} OBJECT ${hot_sources} ${ARGN})
    target_compile_definitions(warpfit_${name} PRIVATE WF_ISA_SUFFIX=${name} WF_LANES=${lanes})
    target_compile_options(warpfit_${name} PRIVATE -ffp-contract=fast -fno-math-errno -Wno-psabi
                                                   ${${name}_options})
    target_link_libraries(warpfit_${name} PUBLIC OpenMP::OpenMP_C)
    set(cpu_backends ${cpu_backends} warpfit_${name} PARENT_SCOPE)
endfunction()

add_instruction_set(baseline 4)
add_instruction_set(avx2 8)
add_instruction_set(avx512 16 word2vec_bfloat16.c)
set(cpu_backends ${cpu_backends} PARENT_SCOPE)

# GCC would gather a row's weights into vectors through the stack, which is slower than adding them.
set_source_files_properties(svm_sweep.c PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
