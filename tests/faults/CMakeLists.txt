# Stand-ins for functions of the C library and of OpenCL. Their malloc runs before a sanitizer starts.
add_library(stand_ins OBJECT trial.c opencl.c memory.c files.c spared.c)
set_target_properties(stand_ins PROPERTIES C_VISIBILITY_PRESET default)
target_compile_options(stand_ins PRIVATE -fno-sanitize=all -fno-builtin -U_FORTIFY_SOURCE)
target_link_libraries(stand_ins PUBLIC PkgConfig::OPENCL Threads::Threads ${CMAKE_DL_LIBS})

add_executable(faulty-spimray runner.c)
set_target_properties(faulty-spimray PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(faulty-spimray PRIVATE stand_ins spimray_commands)
