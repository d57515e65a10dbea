# The one thing that links to MPI. It lies beside the library, which finds it by its run path.
add_library(warpfit_mpi SHARED module.c)
target_link_libraries(warpfit_mpi PRIVATE MPI::MPI_C)
set_target_properties(warpfit_mpi PROPERTIES
    OUTPUT_NAME warpfit-mpi SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
