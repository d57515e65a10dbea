# A wheel holds the package and the shared library.
if(SKBUILD)
    install(TARGETS warpfit_shared LIBRARY DESTINATION warpfit COMPONENT python NAMELINK_SKIP)
endif()

# Links lay out the same in the build tree, whose folder python/ can so go on PYTHONPATH.
set(package ${PROJECT_BINARY_DIR}/python/warpfit)
file(GLOB modules CONFIGURE_DEPENDS warpfit/*.py warpfit/py.typed)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
foreach(target ${modules} ${PROJECT_BINARY_DIR}/packaging/libwarpfit.so.0)
    cmake_path(GET target FILENAME name)
    file(CREATE_LINK ${target} ${package}/${name} SYMBOLIC)
endforeach()
