# spimray_embed(PREFIX FILES path... [TABLE header]) makes PREFIX_files.c, with each file as a C array
# that ends in an extra 0: ui.vert is PREFIX_ui_vert, of PREFIX_ui_vert_bytes. TABLE adds
# PREFIX_files, with each name and array, whose row type PREFIX_file the header declares.
function(spimray_embed prefix)
  cmake_parse_arguments(arg "" TABLE FILES ${ARGN})
  add_custom_command(
    OUTPUT ${prefix}_files.c
    COMMAND ${CMAKE_COMMAND} -DPREFIX=${prefix} "-DFILES=${arg_FILES}" -DTABLE=${arg_TABLE}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${arg_FILES} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
endfunction()

if(NOT CMAKE_SCRIPT_MODE_FILE)
  return()
endif()

set(code "#include <stddef.h>\n")
set(rows "")
foreach(path IN LISTS FILES)
  get_filename_component(name ${path} NAME)
  string(MAKE_C_IDENTIFIER ${PREFIX}_${name} array)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(REPLACE "0x0a," "0x0a,\n" bytes "${bytes}")
  string(APPEND code "const unsigned char ${array}[] = {\n${bytes}0};\n"
                     "const size_t ${array}_bytes = sizeof ${array} - 1;\n")
  string(APPEND rows "    {\"${name}\", ${array}},\n")
endforeach()
if(TABLE)
  string(APPEND code "#include \"${TABLE}\"\nconst ${PREFIX}_file ${PREFIX}_files[] = {\n${rows}    {0}};\n")
endif()
file(WRITE ${PREFIX}_files.c "${code}")
