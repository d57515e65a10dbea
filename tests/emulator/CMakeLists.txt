# The real .cu files, compiled as C++ against the headers in include/. docs/testing.md explains it.
find_package(Boost REQUIRED COMPONENTS context)
set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX)
# Thrust names a system by a reference to a null pointer, and here has no threads to race.
set_source_files_properties(${PROJECT_SOURCE_DIR}/cuda/sort.cu PROPERTIES
    COMPILE_DEFINITIONS THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP
    COMPILE_OPTIONS -fno-sanitize=null,thread)

function(add_emulated_backend name)
    add_library(${name} OBJECT ${cuda_sources})
    target_compile_options(${name} PRIVATE -fno-strict-aliasing -Wno-unknown-pragmas ${ARGN})
    target_link_libraries(${name} PUBLIC emulator)
endfunction()

file(GLOB emulator_sources CONFIGURE_DEPENDS *.cpp)
add_library(emulator STATIC ${emulator_sources})
target_compile_options(emulator PRIVATE -O2)
target_include_directories(emulator PUBLIC include)
target_include_directories(emulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_INCLUDE_DIRS}/cccl)
target_link_libraries(emulator PUBLIC Boost::context)
target_link_options(emulator INTERFACE "LINKER:--wrap=dlopen,--wrap=dlsym")

# One build checks addresses. The other reports every access to race.cpp, and is an sm_90.
add_emulated_backend(warpfit_cuda ${sanitizers})
add_emulated_backend(warpfit_cuda_race
    -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 -DWF_HAS_FLOAT4_ATOMICS)
