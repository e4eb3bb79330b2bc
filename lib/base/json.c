#include "base/json.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/unicode.h"

json_t *spim_json_number(double number)
{
    bool whole = number == floor(number) && fabs(number) < 1e15;
    return whole ? json_integer((json_int_t)number) : json_real(number);
}

static bool is_escaped_byte(const unsigned char *text)
{
    return text[0] == 0xEE && (text[1] == 0xBE || text[1] == 0xBF);
}

json_t *spim_json_text(const char *bytes)
{
    spim_builder builder = {0};
    while (*bytes) {
        const unsigned char *next = (const unsigned char *)bytes;
        int length = is_escaped_byte(next) ? 0 : spim_utf8_length(bytes);
        if (length)
            spim_builder_add(&builder, "%.*s", length, bytes);
        else
            spim_builder_add(&builder, "\xEE%c%c", 0xBC | *next >> 6, 0x80 | (*next & 0x3F));
        bytes += length ? length : 1;
    }
    char *text = spim_builder_finish(&builder);
    json_t *string = json_string(text);
    free(text);
    return string;
}

char *spim_json_text_bytes(const json_t *string)
{
    char *bytes = spim_text_copy(json_string_value(string));
    if (!bytes) return NULL;
    unsigned char *to = (unsigned char *)bytes;
    for (const unsigned char *from = to; *from; to++) {
        bool escaped = is_escaped_byte(from);
        *to = escaped ? (unsigned char)((from[1] & 3) << 6 | (from[2] & 0x3F)) : *from;
        from += escaped ? 3 : 1;
    }
    *to = '\0';
    return bytes;
}

static json_t *atom_json(const spim_atom *atom, const spim_param *param)
{
    if (atom->kind == SPIM_ATOM_OPEN) return json_null();
    if (atom->kind == SPIM_ATOM_PERCENT) {
        char text[32];
        spim_format(text, sizeof text, "%.*g%%", spim_digits_needed(atom->number), atom->number);
        return json_string(text);
    }
    if (atom->kind == SPIM_ATOM_WORD) {
        double index;
        bool is_true = strcmp(atom->word, "true") == 0;
        if (!param->verbatim && (is_true || strcmp(atom->word, "false") == 0))
            return json_boolean(is_true);
        bool is_index = !param->verbatim && (atom->word[0] != '0' || !atom->word[1]) &&
                        strspn(atom->word, "0123456789") == strlen(atom->word) &&
                        strlen(atom->word) < 10 && spim_parse_number(atom->word, &index);
        return is_index ? spim_json_number(index) : spim_json_text(atom->word);
    }
    if (param->option.type == SPIM_OPTION_FLAG) return json_boolean(atom->number != 0);
    return spim_json_number(atom->number);
}

json_t *spim_json_appended(json_t *list, json_t *element)
{
    if (json_array_append_new(list, element) == 0) return list;
    json_decref(list);
    spim_error_set_memory(NULL, "JSON"); /* for an error scope */
    return NULL;
}

static json_t *item_json(const spim_atom *atoms, const spim_param *param)
{
    if (spim_param_width(param) == 1) return atom_json(atoms, param);
    if (spim_atom_is_auto(atoms)) return json_string("auto");
    json_t *item = json_array();
    for (int i = 0; i < param->width; i++)
        item = spim_json_appended(item, atom_json(&atoms[i], param));
    return item;
}

/* Outside a list, a string is spelled as on the command line, where these mean something else. */
static bool needs_list(const spim_atom *atom, const spim_param *param)
{
    return atom->kind == SPIM_ATOM_WORD &&
           (spim_same_word(atom->word, "auto") || (!param->verbatim && strchr(atom->word, ',')));
}

json_t *spim_json_from_value(const spim_value *value, const spim_param *param)
{
    int width = spim_param_width(param);
    bool one_for_all = param->option.per_channel && value->count == 1;
    if (value->count == width && (!param->max_items || one_for_all) &&
        !needs_list(value->atoms, param))
        return item_json(value->atoms, param);
    json_t *items = json_array();
    for (int i = 0; i < value->count; i += width)
        items = spim_json_appended(items, item_json(&value->atoms[i], param));
    return items;
}

/* A string is a whole value, one item or one atom, by how deep it stands. */
static spim_status add_string(spim_value *value, const spim_param *param, const json_t *string,
                              int depth, spim_error *err)
{
    char *text = spim_json_text_bytes(string);
    if (!text) return spim_fail_memory(err, "an option");
    bool is_step = param->verbatim && param->option.repeatable;
    bool is_item = depth == 1 && param->width > 1 &&
                   (strchr(text, param->joint ? param->joint : ',') ||
                    (spim_same_word(text, "auto") && value->count % param->width == 0));
    spim_status status = depth == 0 || is_step || is_item
                             ? spim_value_add_text(value, param, text, err)
                             : spim_value_add_atom(value, param, text, err);
    free(text);
    return status;
}

static spim_status add_leaf(spim_value *value, const spim_param *param, const json_t *json,
                            int depth, spim_error *err)
{
    if (json_is_number(json))
        return spim_value_add_number(value, param, json_number_value(json), err);
    if (json_is_string(json)) return add_string(value, param, json, depth, err);
    if (json_is_boolean(json))
        return spim_value_add_atom(value, param, json_is_true(json) ? "true" : "false", err);
    if (json_is_null(json)) return spim_value_add_atom(value, param, "", err);
    return spim_fail(err, SPIM_ERR_ARGUMENT, "expected a number, a string or a list of them");
}

spim_status spim_value_add_json(spim_value *value, const spim_param *param, const json_t *json,
                                spim_error *err)
{
    if (!json_is_array(json)) return add_leaf(value, param, json, 0, err);
    for (size_t i = 0; i < json_array_size(json); i++) {
        const json_t *item = json_array_get(json, i);
        size_t atoms = json_array_size(item);
        if (!json_is_array(item)) SPIM_TRY(add_leaf(value, param, item, 1, err));
        /* A list inside a list is one item, or one row of a matrix. */
        else if (atoms != (size_t)spim_min(spim_param_width(param), 4))
            return spim_fail(err, SPIM_ERR_ARGUMENT, "an inner list has %zu entries; expected %s",
                             atoms, param->option.syntax ? param->option.syntax : "none");
        for (size_t j = 0; j < atoms; j++)
            SPIM_TRY(add_leaf(value, param, json_array_get(item, j), 2, err));
    }
    return SPIM_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): only as deep as our own documents */
static void write_json(spim_builder *text, const json_t *json)
{
    if (json_is_array(json)) {
        spim_builder_add(text, "[");
        for (size_t i = 0; i < json_array_size(json); i++) {
            if (i) spim_builder_add(text, ", ");
            write_json(text, json_array_get(json, i));
        }
        spim_builder_add(text, "]");
        return;
    }
    size_t digits = json_is_real(json) ? (size_t)spim_digits_needed(json_real_value(json)) : 17;
    char *leaf = json_dumps(json, JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits));
    if (leaf) spim_builder_add(text, "%s", leaf);
    text->failed |= !leaf;
    free(leaf);
}

char *spim_json_document(json_t *object)
{
    spim_builder text = {.failed = !object};
    const char *key, *before = "{";
    json_t *json;
    json_object_foreach (object, key, json) {
        spim_builder_add(&text, "%s\n  \"%s\": ", before, key);
        write_json(&text, json);
        before = ",";
    }
    spim_builder_add(&text, "\n}\n");
    return spim_builder_finish(&text);
}

/* json_dumps would leave out a key that it has no memory for. */
char *spim_json_indented(const json_t *json)
{
    const size_t flags = JSON_INDENT(2) | JSON_REAL_PRECISION(15),
                 length = json_dumpb(json, NULL, 0, flags);
    char *text = length ? calloc(length + 1, 1) : NULL;
    if (text && json_dumpb(json, text, length, flags) == length) return text;
    free(text);
    return NULL;
}

/* Jansson names the token at which it stopped. This names the usual reasons. */
static const char *advice_for(const char *text, const json_error_t *problem)
{
    if (strstr(problem->text, "invalid escape")) return "; write / or \\\\ in a path";
    if (json_error_code(problem) == json_error_invalid_utf8) return "; save the file as UTF-8";
    int at = problem->position - 1;
    if (at < 0) return "";
    if (text[at] == '/' || text[at] == '#') return "; JSON has no comments";
    if (text[at] != '}' && text[at] != ']') return "";
    while (at && strchr(" \t\r\n", text[at - 1])) at--;
    return at && text[at - 1] == ',' ? "; remove the comma before it" : "";
}

/* Jansson takes a lack of memory for a syntax error. */
spim_status spim_json_load(const char *text, size_t length, size_t flags, json_t **out,
                           spim_error *err)
{
    json_error_t problem;
    errno = 0;
    *out = json_loadb(text, length, flags, &problem);
    if (*out) return SPIM_OK;
    if (errno == ENOMEM) return spim_fail_memory(err, "JSON");
    const bool is_nul = json_error_code(&problem) == json_error_null_character;
    return spim_fail(err, SPIM_ERR_FORMAT, "invalid JSON in line %d: %s%s", problem.line,
                     is_nul ? "a text holds \\u0000" : problem.text, advice_for(text, &problem));
}

spim_status spim_json_parse(const char *text, size_t length, json_t **out, spim_error *err)
{
    const char *end = text + length;
    SPIM_TRY(spim_skip_byte_order_mark(&text, err));
    return spim_json_load(text, (size_t)(end - text),
                          JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, out, err);
}
