# What every program that takes the scene options shares.
set(common arguments.c channels.c errors.c help.c print.c run.c scene.c signals.c terminal.c values.c)
add_library(spimray_cli_common STATIC ${common})
target_include_directories(spimray_cli_common PUBLIC .)
target_link_libraries(spimray_cli_common PUBLIC spimray PkgConfig::JANSSON m)

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${common} main.c)
add_library(spimray_commands STATIC ${sources})
target_link_libraries(spimray_commands PUBLIC spimray_cli_common)

add_executable(spimray_cli main.c)
set_target_properties(spimray_cli PROPERTIES OUTPUT_NAME spimray)
target_link_libraries(spimray_cli PRIVATE spimray_commands)
