# Has PROGRAM write its manual pages into FOLDER: one for each command, and last its own.
file(REMOVE_RECURSE ${FOLDER})
file(MAKE_DIRECTORY ${FOLDER})
execute_process(COMMAND ${PROGRAM} --complete "" OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" commands "${listing}")
foreach(command IN LISTS commands)
  execute_process(COMMAND ${PROGRAM} --man ${command} OUTPUT_FILE ${FOLDER}/spimray-${command}.1
                  COMMAND_ERROR_IS_FATAL ANY)
endforeach()
execute_process(COMMAND ${PROGRAM} --man OUTPUT_FILE ${FOLDER}/spimray.1 COMMAND_ERROR_IS_FATAL ANY)
