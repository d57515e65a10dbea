# Asking for 3.25 makes FindCUDAToolkit of 3.25.1 fail on toolkits without libnvToolsExt.
cmake_minimum_required(VERSION 3.24...3.25)
project(warpfit VERSION 0.1.0 LANGUAGES C
    DESCRIPTION "Embeddings, linear SVMs and regressions on a GPU or a CPU")

set(oldest_cuda 12.1) # The first that adds four floats atomically.
find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND AND CUDAToolkit_VERSION VERSION_LESS oldest_cuda AND NOT DEFINED WARPFIT_CUDA)
    message(WARNING "The CUDA toolkit in ${CUDAToolkit_BIN_DIR} is ${CUDAToolkit_VERSION}, and "
        "warpfit needs ${oldest_cuda} or later, so this build will not use a GPU. To use another "
        "toolkit, put its nvcc on the PATH and configure with --fresh.")
    set(CUDAToolkit_FOUND OFF)
endif()
option(WARPFIT_CUDA "Build the CUDA backend" ${CUDAToolkit_FOUND})
find_package(MPI QUIET COMPONENTS C)
option(WARPFIT_MPI "Build the module for training on several machines" ${MPI_FOUND})
option(WARPFIT_BLACKWELL "Add code for sm_100 and sm_120, if the toolkit knows them" ON)
option(WARPFIT_EMULATED "Run the CUDA backend on an emulator, under sanitizers (for tests)" OFF)
option(WARPFIT_LINEINFO "Put the paths and lines of their sources in the kernels (for Nsight)" ON)
option(WARPFIT_TESTS "Build the tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
# Debian would pick the OpenBLAS with a thread pool of its own, which fights OpenMP's.
set(ENV{PKG_CONFIG_PATH}
    "$ENV{PKG_CONFIG_PATH}:/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp/pkgconfig")
pkg_check_modules(openblas REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(cjson REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(serd REQUIRED IMPORTED_TARGET serd-0)
find_library(libcsv csv REQUIRED)
find_library(libsvm svm REQUIRED)

# Functions in a backend's tables share their parameters, and structs are filled by name.
set(warnings -Wall -Wextra -Wshadow -Wformat=2 -Wno-unused-parameter -Wno-missing-field-initializers)
add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>"
    "$<$<COMPILE_LANGUAGE:C>:-Wconversion;-Wstrict-prototypes;-Wmissing-prototypes;-Wvla>")
# In C an enumerator is an int, and a loop that is not vectorised is only slower.
add_compile_options("$<$<COMPILE_LANG_AND_ID:C,Clang>:-Wno-enum-float-conversion;-Wno-pass-failed>")
add_compile_definitions(_GNU_SOURCE)
include_directories(host host/include)

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
if(WARPFIT_EMULATED)
    add_compile_options("$<$<COMPILE_LANGUAGE:C>:${sanitizers}>")
    add_link_options(${sanitizers})
else() # What is installed names no folder of the machine that built it.
    foreach(folder ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
        add_compile_options(
            "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-ffile-prefix-map=${folder}=.")
    endforeach()
endif()
list(APPEND CMAKE_INSTALL_RPATH ${openblas_LIBRARY_DIRS}) # Its OpenMP build, as above.

if(WARPFIT_MPI)
    find_package(MPI REQUIRED COMPONENTS C)
    add_subdirectory(mpi)
    list(APPEND CMAKE_BUILD_RPATH ${PROJECT_BINARY_DIR})
endif()
add_subdirectory(host)
add_subdirectory(cpu_fallback)
if(WARPFIT_EMULATED OR WARPFIT_CUDA)
    file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cu)
    find_package(CUDAToolkit ${oldest_cuda} REQUIRED)
endif()
if(WARPFIT_EMULATED)
    enable_language(CXX)
    add_subdirectory(tests/emulator)
elseif(WARPFIT_CUDA)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90) # Other GPUs compile the PTX for 90.
        if(WARPFIT_BLACKWELL AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
            list(APPEND CMAKE_CUDA_ARCHITECTURES 100-real 120-real)
        endif()
    endif()
    if(NOT CMAKE_CUDA_COMPILER)
        set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
    endif()
    enable_language(CUDA)
    add_subdirectory(cuda)
    # The toolkit may lie in the build tree, so only what is not installed looks there for cuBLAS.
    list(APPEND CMAKE_BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
else()
    add_library(warpfit_cuda OBJECT cpu_fallback/no_cuda.c)
endif()

# The library is the host code, the CPU backend, and one of the three kinds of CUDA backend.
function(add_warpfit_library name cuda_backend)
    add_library(${name} STATIC)
    target_link_libraries(${name} PRIVATE warpfit_host ${cpu_backends} ${cuda_backend})
    target_include_directories(${name} INTERFACE ${PROJECT_SOURCE_DIR}/host/include)
endfunction()
add_warpfit_library(warpfit warpfit_cuda)

file(GLOB cli_sources CONFIGURE_DEPENDS host/cli/*.c)
add_executable(warpfit_cli ${cli_sources})
set_target_properties(warpfit_cli PROPERTIES OUTPUT_NAME warpfit)
target_link_libraries(warpfit_cli PRIVATE warpfit PkgConfig::cjson)

if(PROJECT_IS_TOP_LEVEL AND NOT WARPFIT_EMULATED AND NOT CMAKE_CROSSCOMPILING) # They run what is built.
    add_subdirectory(packaging)
    add_subdirectory(host/python)
endif()

if(WARPFIT_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
