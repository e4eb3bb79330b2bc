file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(spimray_cli ${sources})
set_target_properties(spimray_cli PROPERTIES OUTPUT_NAME spimray)
target_link_libraries(spimray_cli PRIVATE spimray PkgConfig::JANSSON m)
