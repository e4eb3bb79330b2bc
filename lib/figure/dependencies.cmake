# FreeType, and the font as a C array. Adds to `dependencies` and `sources`.
pkg_check_modules(FREETYPE REQUIRED IMPORTED_TARGET freetype2)
list(APPEND dependencies PkgConfig::FREETYPE)

find_file(SPIMRAY_FONT DejaVuSans.ttf
  PATHS /usr/share/fonts /usr/local/share/fonts $ENV{CONDA_PREFIX}/fonts $ENV{HOME}/Library/Fonts
  PATH_SUFFIXES truetype/dejavu dejavu-sans-fonts dejavu truetype TTF
  DOC "DejaVuSans.ttf, which is embedded in the library" NO_DEFAULT_PATH)
if(NOT SPIMRAY_FONT)
  message(FATAL_ERROR "DejaVuSans.ttf is missing; install fonts-dejavu-core, or set SPIMRAY_FONT")
endif()
set(font_source ${CMAKE_CURRENT_BINARY_DIR}/font_file.c)
if(${SPIMRAY_FONT} IS_NEWER_THAN ${font_source})
  file(READ ${SPIMRAY_FONT} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(REPLACE "0x0a," "0x0a,\n" bytes "${bytes}")
  file(WRITE ${font_source}
    "#include <stddef.h>\nconst unsigned char spim_font_file[] = {\n${bytes}};\n"
    "const size_t spim_font_file_bytes = sizeof spim_font_file;\n")
endif()
list(APPEND sources ${font_source})
