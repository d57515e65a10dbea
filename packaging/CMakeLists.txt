# The shared library, what else `cmake --install` installs, and the .deb that CPack makes of it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# It exports what the headers declare, and not the many other names that start with wf_.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/host/include/warpfit/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
execute_process(COMMAND ${CMAKE_COMMAND} -E cat ${headers} OUTPUT_VARIABLE declarations)
string(REGEX MATCHALL "wf_[a-z0-9_]+\\(|wf_option_table wf_[a-z0-9_]+" exported "${declarations}")
string(REGEX REPLACE "\\(|wf_option_table " "" exported "${exported}")
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: @exported@; local: *; };\n")

add_library(warpfit_shared SHARED)
target_link_libraries(warpfit_shared PRIVATE warpfit_host ${cpu_backends} warpfit_cuda)
target_link_options(warpfit_shared PRIVATE
    LINKER:--no-undefined LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
set_target_properties(warpfit_shared PROPERTIES
    OUTPUT_NAME warpfit
    EXPORT_NAME warpfit
    SOVERSION 1 # Raise it in a release that changes a struct.
    LINK_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
if(SKBUILD) # pip puts NVIDIA's libraries beside the package: CUDA 13's in one folder, 12's in two.
    foreach(folder cu13 cublas cusparse)
        set_property(TARGET warpfit_shared APPEND PROPERTY INSTALL_RPATH $ORIGIN/../nvidia/${folder}/lib)
    endforeach()
endif()

if(WARPFIT_MPI)
    set_property(TARGET warpfit_shared APPEND PROPERTY INSTALL_RPATH $ORIGIN)
    file(RELATIVE_PATH libraries_from_command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_property(TARGET warpfit_cli APPEND PROPERTY INSTALL_RPATH $ORIGIN/${libraries_from_command})
    add_dependencies(warpfit_shared warpfit_mpi)
    install(TARGETS warpfit_mpi LIBRARY NAMELINK_SKIP)
endif()
install(TARGETS warpfit_cli)
install(TARGETS warpfit_shared EXPORT warpfit INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/host/include/ TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

# Both of these find the rest from where they are, so an installed tree can be moved.
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/warpfit)
write_basic_package_version_file(warpfit-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT warpfit NAMESPACE warpfit:: FILE warpfit-config.cmake DESTINATION ${cmake_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/warpfit-config-version.cmake DESTINATION ${cmake_folder})

file(RELATIVE_PATH includes_from_libraries
    ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(warpfit.pc.in warpfit.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/warpfit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The manual and the completion both come from the program's --help.
add_custom_command(OUTPUT warpfit.1.gz
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-manual $<TARGET_FILE:warpfit_cli> warpfit.1.gz
        ${PROJECT_DESCRIPTION}
    DEPENDS warpfit_cli make-manual completion.bash
    VERBATIM)
add_custom_target(manual ALL DEPENDS warpfit.1.gz)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/warpfit.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME warpfit)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The warpfit project")
set(CPACK_PACKAGE_DESCRIPTION
    "warpfit trains word2vec, GloVe and graph embeddings, multi-label linear SVMs\n\
and least-squares regressions. This is the command, and the C library.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0-openmp) # dpkg-shlibdeps would take any OpenBLAS.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS openmpi-bin)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/optional-mpi.cmake)
include(CPack)
