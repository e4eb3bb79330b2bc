pkg_check_modules(PICTURES IMPORTED_TARGET libturbojpeg libpng)
find_path(CIVETWEB_HEADERS civetweb.h)
find_library(CIVETWEB_LIBRARY civetweb)

if(NOT CGLM_FOUND OR NOT PICTURES_FOUND OR NOT CIVETWEB_HEADERS OR NOT CIVETWEB_LIBRARY)
  message(WARNING "spimray serve is left out. It needs libcivetweb-dev, libturbojpeg0-dev and "
                  "libcglm-dev, which ./dev build installs; -DSPIMRAY_BROWSER=OFF silences this.")
endif()
if(NOT CGLM_FOUND OR NOT PICTURES_FOUND)
  return()
endif()

# The page and its protocol, with no transport.
file(GLOB page CONFIGURE_DEPENDS page/*)
spimray_embed(page FILES ${page} ${PROJECT_SOURCE_DIR}/packaging/spimray.svg TABLE web/page.h)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(spimray_web OBJECT ${sources} page_files.c)
set_target_properties(spimray_web PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(spimray_web PUBLIC spimray_session PkgConfig::PICTURES)

# What the Python package loads in a notebook.
add_library(spimray-web MODULE)
set_target_properties(spimray-web PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/spimray)
target_link_libraries(spimray-web PRIVATE spimray_web)

if(CIVETWEB_HEADERS AND CIVETWEB_LIBRARY)
  file(GLOB sources CONFIGURE_DEPENDS ../serve/*.c)
  add_executable(spimray-serve ${sources})
  target_include_directories(spimray-serve SYSTEM PRIVATE ${CIVETWEB_HEADERS})
  target_link_libraries(spimray-serve PRIVATE spimray_web spimray_commands ${CIVETWEB_LIBRARY})
endif()
