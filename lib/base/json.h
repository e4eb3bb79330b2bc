/* JSON as spimray writes and reads it: parameter values, any file name, and one key a line. */
#ifndef SPIM_BASE_JSON_H
#define SPIM_BASE_JSON_H

#include <jansson.h>

#include "base/param.h"

/* Whole numbers are written without a fraction. */
json_t *spim_json_number(double number);

/* A file name need not be UTF-8. Each stray byte b travels as the private code point U+EF00 + b.
 * The caller frees the text that comes back, which is NULL if memory ran out. */
json_t *spim_json_text(const char *bytes);
char *spim_json_text_bytes(const json_t *string);

/* Takes the element. Gives NULL, and drops the list, if either is NULL or memory runs out. */
json_t *spim_json_appended(json_t *list, json_t *element);

json_t *spim_json_from_value(const spim_value *value, const spim_param *param);
/* Takes numbers, nested lists, and strings in the spelling of the command line. */
spim_status spim_value_add_json(spim_value *value, const spim_param *param, const json_t *json,
                                spim_error *err);

/* One key a line, with the shortest numbers that read back the same. NULL if memory ran out. */
char *spim_json_document(json_t *object);

/* Two spaces for each level. NULL if memory ran out. */
char *spim_json_indented(const json_t *json);

/* json_loadb, with its flags. */
spim_status spim_json_load(const char *text, size_t length, size_t flags, json_t **out,
                           spim_error *err);
/* For files that people write. `text` ends with a NUL, and every number comes back as a real. */
spim_status spim_json_parse(const char *text, size_t length, json_t **out, spim_error *err);

#endif
