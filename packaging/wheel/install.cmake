# The library and the programs inside the Python package, where spimray/_library.py looks for them.
# A wheel holds no symbolic links, so the library's file bears its SONAME.
set_target_properties(spimray PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
set_property(TARGET ${programs} APPEND PROPERTY INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS spimray LIBRARY DESTINATION spimray/lib NAMELINK_SKIP)
install(TARGETS ${programs} DESTINATION spimray/bin)
if(TARGET spimray-web)
  set_property(TARGET spimray-web APPEND PROPERTY INSTALL_RPATH $ORIGIN/..)
  install(TARGETS spimray-web DESTINATION spimray/lib/spimray)
endif()
install(FILES ${PROJECT_SOURCE_DIR}/docs/font-licence.txt DESTINATION spimray/lib)
