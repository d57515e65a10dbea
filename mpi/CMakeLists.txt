# The one thing that links to MPI. It lies beside the library, which finds it by its run path.
add_library(warpfit_mpi SHARED module.c)
if(WARPFIT_MPI_NAME) # A wheel may not link to it, so the library opens it first.
    target_include_directories(warpfit_mpi SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
else()
    target_link_libraries(warpfit_mpi PRIVATE MPI::MPI_C)
endif()
set_target_properties(warpfit_mpi PROPERTIES
    OUTPUT_NAME warpfit-mpi SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
