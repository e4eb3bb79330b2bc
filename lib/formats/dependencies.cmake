# The libraries that the formats need. Adds to `dependencies` and `definitions`.
pkg_check_modules(TIFF REQUIRED IMPORTED_TARGET libtiff-4>=4.5)
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)
list(APPEND dependencies PkgConfig::TIFF PkgConfig::PNG)
