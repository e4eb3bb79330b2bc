include(embed.cmake)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cl ${PROJECT_SOURCE_DIR}/kernels/*.h)
spimray_embed(spim_kernel FILES ${kernels} TABLE compute/program_text.h)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set(dependencies PkgConfig::OPENCL PkgConfig::JANSSON Threads::Threads m)
set(definitions SPIM_VERSION="${PROJECT_VERSION}")
include(formats/dependencies.cmake)
include(figure/dependencies.cmake)

# Compiled once for both libraries. Linking it also gives the internal headers, which unit tests use.
add_library(spimray_objects OBJECT ${sources} spim_kernel_files.c)
set_target_properties(spimray_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(spimray_objects PUBLIC include . ${PROJECT_SOURCE_DIR})
target_compile_definitions(spimray_objects PRIVATE ${definitions})
target_compile_options(spimray_objects PRIVATE -fno-trapping-math -fno-math-errno) # lets loops that test for NaN vectorise
target_link_libraries(spimray_objects PUBLIC ${dependencies})

add_library(spimray SHARED $<TARGET_OBJECTS:spimray_objects>)
add_library(spimray_static STATIC $<TARGET_OBJECTS:spimray_objects>)
foreach(library spimray spimray_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${dependencies})
endforeach()
set_target_properties(spimray PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(spimray_static PROPERTIES OUTPUT_NAME spimray)
add_library(spimray::spimray ALIAS spimray)
