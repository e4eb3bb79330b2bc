# What `cmake --install` puts where. The files find each other by relative paths, so the tree may
# be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_LIST_DIR})
set(made ${PROJECT_BINARY_DIR}/packaging)

set(programs spimray_cli)
foreach(optional spimray-view spimray-serve spimray-mpi)
  if(TARGET ${optional})
    list(APPEND programs ${optional})
  endif()
endforeach()

if(SKBUILD)
  include(${here}/wheel/install.cmake)
  return()
endif()

file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET ${programs} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${lib_from_bin})
install(TARGETS ${programs})
if(TARGET spimray-web)
  set_property(TARGET spimray-web APPEND PROPERTY INSTALL_RPATH $ORIGIN/..)
  install(TARGETS spimray-web DESTINATION ${CMAKE_INSTALL_LIBDIR}/spimray)
endif()
install(TARGETS spimray EXPORT spimray INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/lib/include/ TYPE INCLUDE)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/spimray)
install(EXPORT spimray NAMESPACE spimray:: FILE spimray-config.cmake DESTINATION ${package})
write_basic_package_version_file(${made}/spimray-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${made}/spimray-config-version.cmake DESTINATION ${package})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${here}/spimray.pc.in ${made}/spimray.pc @ONLY)
install(FILES ${made}/spimray.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The command writes its own manual, so it has to run here.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(
    OUTPUT ${made}/man1/spimray.1
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:spimray_cli> -DFOLDER=${made}/man1
            -P ${here}/manual.cmake
    DEPENDS spimray_cli ${here}/manual.cmake
    VERBATIM)
  add_custom_target(spimray_manual ALL DEPENDS ${made}/man1/spimray.1)
  install(DIRECTORY ${made}/man1 TYPE MAN)
endif()

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES ${here}/completion.bash DESTINATION ${data}/bash-completion/completions RENAME spimray)
install(FILES ${here}/completion.zsh DESTINATION ${data}/zsh/site-functions RENAME _spimray)
install(FILES ${here}/completion.fish DESTINATION ${data}/fish/vendor_completions.d RENAME spimray.fish)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(FILES ${PROJECT_SOURCE_DIR}/docs/font-licence.txt TYPE DOC)
if(TARGET spimray-mpi)
  install(FILES ${here}/spimray-mpi.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
if(TARGET spimray-view)
  install(FILES ${here}/spimray.desktop DESTINATION ${data}/applications)
  install(FILES ${here}/spimray.svg DESTINATION ${data}/icons/hicolor/scalable/apps)
endif()

if(top_level)
  include(${here}/deb.cmake)
endif()
