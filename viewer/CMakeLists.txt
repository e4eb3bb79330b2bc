enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)

pkg_check_modules(VIEWER IMPORTED_TARGET sdl2>=2.0.22 epoxy imgui freetype2)
if(NOT VIEWER_FOUND)
  message(WARNING "The viewer is left out. It needs libsdl2-dev, libepoxy-dev, libimgui-dev and "
                  "libfreetype-dev, which ./dev build installs; -DSPIMRAY_VIEWER=OFF silences this.")
  return()
endif()

file(GLOB shaders CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/shaders/*)
spimray_embed(shader FILES ${shaders})

# Two of the project's warnings are for C alone.
get_directory_property(options COMPILE_OPTIONS)
list(TRANSFORM options REPLACE "^-W.*-prototypes$" "$<$<COMPILE_LANGUAGE:C>:\\0>")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
add_executable(spimray-view ${sources} shader_files.c)
target_include_directories(spimray-view PRIVATE .)
# SDL.h would bring in every vector intrinsic, which makes each file many times slower to lint.
foreach(header IMMINTRIN MMINTRIN XMMINTRIN EMMINTRIN PMMINTRIN MM3DNOW ARM_NEON)
  target_compile_definitions(spimray-view PRIVATE SDL_DISABLE_${header}_H)
endforeach()
target_link_libraries(spimray-view PRIVATE spimray_commands PkgConfig::VIEWER)
