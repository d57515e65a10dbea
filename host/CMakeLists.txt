file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/host/cli/[^/]*$")

add_library(warpfit_host OBJECT ${sources})
target_compile_definitions(warpfit_host PRIVATE WF_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpfit_host
    PUBLIC OpenMP::OpenMP_C Threads::Threads PkgConfig::zlib PkgConfig::utf8proc PkgConfig::cjson
    PkgConfig::openblas PkgConfig::serd ${libcsv} ${libsvm} ${CMAKE_DL_LIBS} m)
if(WARPFIT_MPI_NAME)
    set_property(SOURCE team/team.c PROPERTY COMPILE_DEFINITIONS WF_MPI_NAME="${WARPFIT_MPI_NAME}")
endif()
