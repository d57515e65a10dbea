# The library under clang's sanitizers, and the fuzzer over it. tests/fuzz/run builds this.
cmake_minimum_required(VERSION 3.24...3.25)
project(warpfit_fuzz LANGUAGES C)

set(sanitizers -fsanitize=address,undefined)
add_compile_options(${sanitizers} -Wno-pass-failed) # Checked loops do not vectorise.
add_link_options(${sanitizers})
set(WARPFIT_CUDA OFF)
add_subdirectory(../.. warpfit)

target_compile_options(warpfit_host PRIVATE -fsanitize=fuzzer-no-link)
# Small blocks and parts, so that small inputs cross their edges.
target_compile_definitions(warpfit_host PRIVATE WF_INPUT_BLOCK_BYTES=512 WF_PART_BYTES=128)

add_executable(fuzz harness.c targets.c)
target_compile_definitions(fuzz PRIVATE _GNU_SOURCE)
target_include_directories(fuzz PRIVATE ../../host)
target_link_libraries(fuzz PRIVATE warpfit -fsanitize=fuzzer)
