# `cpack` in the build folder makes one Debian package of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The spimray project" CACHE STRING "The package's maintainer")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Renders, filters and converts light-sheet stacks, on a GPU or on the CPU.
This package has the programs, and the C library with its headers.")

# dpkg-shlibdeps finds the libraries. It cannot see the OpenCL driver, which is loaded at run
# time, or the programs that are started. PoCL is the fallback even where there is a GPU.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd, ffmpeg")
if(TARGET spimray-view)
  # The viewer loads it at run time.
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libgl1")
endif()
if(TARGET spimray-mpi)
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", openmpi-bin")
endif()
include(CPack)
