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
configure_file(${SPIMRAY_FONT} ttf COPYONLY) # so the array's name does not depend on the file's
spimray_embed(spim_font FILES ${CMAKE_CURRENT_BINARY_DIR}/ttf)
list(APPEND sources spim_font_files.c)

# Lets the loops that take square roots vectorise.
set_source_files_properties(figure/marking.c PROPERTIES COMPILE_OPTIONS -fno-math-errno)
