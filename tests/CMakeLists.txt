pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Unit tests link the library's objects, so they can reach inside it.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE spimray_objects PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

if(TARGET spimray_session)
  foreach(name test_session test_session_tools)
    add_executable(${name} viewer/${name}.c)
    target_link_libraries(${name} PRIVATE spimray_session PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
endif()

add_executable(embed ../examples/embed.c)
target_link_libraries(embed PRIVATE spimray_static)
# Compiled here so that clang-tidy knows its flags.
add_library(reader_example OBJECT ../examples/reader.c)
target_link_libraries(reader_example PRIVATE spimray_static)

add_subdirectory(faults)

add_library(oclgrind_device MODULE support/oclgrind_device.c)
set_target_properties(oclgrind_device PROPERTIES C_VISIBILITY_PRESET default)
target_link_libraries(oclgrind_device PRIVATE PkgConfig::OPENCL ${CMAKE_DL_LIBS})

# Every program that a sanitized test starts loads this, so it has no sanitizer of its own.
add_library(keep_loaded MODULE sanitizers/keep_loaded.c)
set_target_properties(keep_loaded PROPERTIES C_VISIBILITY_PRESET default COMPILE_OPTIONS "" LINK_OPTIONS "")

add_executable(plain-caster bench/plain_caster.c)
target_link_libraries(plain-caster PRIVATE spimray PkgConfig::OPENCL m)

add_executable(filter-timer bench/filter_timer.c)
target_link_libraries(filter-timer PRIVATE spimray_objects)

add_subdirectory(fuzz)
