pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support OBJECT ${support_sources})
target_compile_definitions(test_support PRIVATE WARPFIT_EMULATED=$<BOOL:${WARPFIT_EMULATED}>)
target_include_directories(test_support PUBLIC support)
target_link_libraries(test_support PUBLIC PkgConfig::cmocka m)

function(add_test_program name source library)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support ${library})
endfunction()

# Without a GPU, a release build's cuda tests skip, and CTest says so.
function(add_run name program)
    add_test(NAME ${name} COMMAND ${program})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${ARGN};OMP_WAIT_POLICY=passive" TIMEOUT 300
        SKIP_REGULAR_EXPRESSION "PASSED  \\] 0 test\\(s\\)[.]\n\\[  SKIPPED")
endfunction()

# tests/fuzz/run links these with clang. Here they are only kept compiling, and linted.
add_library(fuzz_targets OBJECT fuzz/harness.c fuzz/targets.c)

# A locale with a decimal comma, which the machine need not have installed.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
add_test(NAME make_locale COMMAND sh -c "mkdir -p ${locales} && localedef -i de_DE -f UTF-8 ${locales}/de_DE.UTF-8")
set_tests_properties(make_locale PROPERTIES FIXTURES_SETUP locale)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_sources})
    get_filename_component(name ${source} NAME_WE)
    add_test_program(${name} ${source} warpfit)
    add_run(${name} ${name} LOCPATH=${locales})
endforeach()
set_tests_properties(test_api test_locale test_svm_api PROPERTIES FIXTURES_REQUIRED locale)

if(WARPFIT_EMULATED)
    add_warpfit_library(warpfit_race warpfit_cuda_race)
    add_test_program(rig emulator/rig.c warpfit_race)
endif()
file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*.c)
foreach(source ${kernel_sources})
    get_filename_component(name ${source} NAME_WE)
    add_test_program(${name} ${source} warpfit)
    add_run(${name}.cpu ${name} WARPFIT_TEST_DEVICE=cpu)
    if(NOT WARPFIT_EMULATED)
        add_run(${name}.gpu ${name} WARPFIT_TEST_DEVICE=cuda)
        continue()
    endif()
    foreach(seed RANGE 2)
        add_run(${name}.emulator.${seed} ${name} WARPFIT_TEST_DEVICE=cuda EMU_SEED=${seed})
    endforeach()
    # The race check has this seed on the usual small GPU, so here it gets an H100's shape.
    add_run(${name}.emulator.large ${name} WARPFIT_TEST_DEVICE=cuda EMU_SEED=3
        EMU_SMS=132 EMU_SHARED=232448)
    add_test_program(${name}_race ${source} warpfit_race)
    add_run(${name}.race ${name}_race WARPFIT_TEST_DEVICE=cuda EMU_SEED=3)
endforeach()
