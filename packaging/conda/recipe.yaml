# ./dev conda builds this with rattler-build.
package:
  name: spimray
  version: ${{ env.get("SPIMRAY_VERSION") }}

source:
  path: ../..

build:
  python:
    version_independent: true # ctypes loads the library
  script: build.sh
  dynamic_linking:
    missing_dso_allowlist: [libmpi.so.*, lib/libmpi.so.*]

requirements:
  build:
    - gcc_linux-64 14.*
    - gxx_linux-64 14.*
    - sysroot_linux-64 2.28.*
    - cmake
    - ninja
    - pkg-config
  host:
    - python 3.10.*
    - pip
    - scikit-build-core
    - ocl-icd
    - opencl-headers
    - jansson
    - libtiff
    - libpng
    - libjpeg-turbo
    - jxrlib
    - expat
    - libiconv
    - blosc
    - bzip2
    - libdeflate
    - liblzma-devel
    - lz4-c
    - zlib
    - zstd
    - hdf5
    - hdf5 * nompi_*
    - libcurl
    - freetype
    - sdl2
    - epoxy
    - openmpi
  ignore_run_exports:
    by_name: [openmpi, python_abi]
  run:
    - __glibc >=2.28
    - python >=3.10
    - numpy >=1.22
    - tqdm >=4.60
    - pocl-cpu
    - binutils_impl_linux-64 # PoCL runs its linker, and does not say so
    - ocl-icd-system # shows the loader the machine's drivers

tests:
  - script:
      - "spimray render demo: --size 64x64 -o demo.png"
      - python -c "import spimray; spimray.render([[1]])"

about:
  summary: Ray casting and filtering of microscopy volumes, on a GPU or on the CPU
  license: MIT
  license_file: [LICENSE, docs/font-licence.txt, borrowed/licences/]
