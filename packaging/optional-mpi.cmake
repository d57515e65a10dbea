# CPack runs this. It tells dpkg-shlibdeps that no package need be installed for MPI.
file(WRITE ${CPACK_TEMPORARY_DIRECTORY}/debian/shlibs.local "libmpi 40\n")
