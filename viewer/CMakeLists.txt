pkg_check_modules(CGLM IMPORTED_TARGET cglm)

# All that a front end needs but its display.
if(CGLM_FOUND)
  file(GLOB_RECURSE session_sources CONFIGURE_DEPENDS session/*.c)
  add_library(spimray_session STATIC ${session_sources})
  set_target_properties(spimray_session PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(spimray_session PUBLIC .)
  target_link_libraries(spimray_session
    PUBLIC spimray PkgConfig::CGLM PkgConfig::JANSSON Threads::Threads m)
endif()

if(SPIMRAY_BROWSER)
  add_subdirectory(web)
endif()
if(NOT SPIMRAY_VIEWER)
  return()
endif()

pkg_check_modules(VIEWER IMPORTED_TARGET sdl2>=2.0.22 epoxy imgui freetype2)
if(NOT CGLM_FOUND OR NOT VIEWER_FOUND)
  message(WARNING "The viewer is left out. It needs libsdl2-dev, libepoxy-dev, libimgui-dev, "
                  "libcglm-dev and libfreetype-dev, which ./dev build installs; "
                  "-DSPIMRAY_VIEWER=OFF silences this.")
  return()
endif()

enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)

# Two of the project's warnings are for C alone.
get_directory_property(options COMPILE_OPTIONS)
list(TRANSFORM options REPLACE "^-W.*-prototypes$" "$<$<COMPILE_LANGUAGE:C>:\\0>")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

file(GLOB sources CONFIGURE_DEPENDS *.c imgui/*.cpp panels/*.c ui/*.c)
cmake_path(REPLACE_FILENAME SPIMRAY_FONT DejaVuSans-Bold.ttf OUTPUT_VARIABLE bold)
configure_file(${SPIMRAY_FONT} regular_font COPYONLY)
configure_file(${bold} bold_font COPYONLY)
spimray_embed(embedded FILES ${CMAKE_CURRENT_BINARY_DIR}/regular_font
  ${CMAKE_CURRENT_BINARY_DIR}/bold_font ${CMAKE_CURRENT_SOURCE_DIR}/warm_up.sh)
add_executable(spimray-view ${sources} embedded_files.c)
# SDL.h would bring in every vector intrinsic, which makes each file many times slower to lint.
foreach(header IMMINTRIN MMINTRIN XMMINTRIN EMMINTRIN PMMINTRIN MM3DNOW ARM_NEON)
  target_compile_definitions(spimray-view PRIVATE SDL_DISABLE_${header}_H)
endforeach()
target_link_libraries(PkgConfig::VIEWER INTERFACE ${CMAKE_DL_LIBS}) # for Dear ImGui, which is static
target_link_libraries(spimray-view PRIVATE spimray_session spimray_commands PkgConfig::VIEWER)
