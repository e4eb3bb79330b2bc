/* The metadata of an ND2, which Nikon calls variants: trees of typed and named values. */
#include <stdlib.h>
#include <zlib.h>

#include "base/json.h"
#include "base/unicode.h"
#include "formats/common/store.h"
#include "formats/common/units.h"
#include "formats/common/xml.h"
#include "formats/nd2/nd2.h"

enum {
    BOOL = 1,
    INT32,
    UINT32,
    INT64,
    UINT64,
    REAL,
    POINTER,
    TEXT,
    BYTES,
    LEVEL = 11,
    PACKED = 76
};
enum { DEEPEST = 64, LONGEST_TEXT = 256, MOST_BYTES = 1 << 16 };

typedef struct {
    const char *at, *end;
} cursor;

/* NULL if fewer are left. */
static const char *take(cursor *rest, uint64_t bytes)
{
    if (bytes > (uint64_t)(rest->end - rest->at)) return NULL;
    rest->at += bytes;
    return rest->at - bytes;
}

/* Takes the value. The items of a list have no names, or all the same. */
static bool add_member(json_t *object, const char *name, json_t *value)
{
    char place[24];
    if (!*name || json_object_get(object, name)) {
        spim_format(place, sizeof place, "#%zu", json_object_size(object));
        name = place;
    }
    return json_object_set_new_nocheck(object, name, value) == 0;
}

static json_t *real_or_null(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *read_text(cursor *rest)
{
    const char *start = rest->at, *unit;
    while ((unit = take(rest, 2)) && spim_u16_at(unit)) continue;
    if (!unit) return NULL;
    char text[LONGEST_TEXT] = "";
    if (unit > start)
        spim_utf8_from_16((const unsigned char *)start, (size_t)(unit - start), false, text,
                          sizeof text);
    return json_string_nocheck(text);
}

/* Of all byte arrays, only the flags that tell which positions were visited are used. */
static json_t *read_bytes(cursor *rest, const char *name)
{
    const char *count = take(rest, 8), *bytes = count ? take(rest, spim_u64_at(count)) : NULL;
    if (!bytes) return NULL;
    json_t *list = json_array();
    for (; strstr(name, "Valid") && bytes < rest->at && json_array_size(list) < MOST_BYTES; bytes++)
        list = spim_json_appended(list, json_real(*bytes));
    return list;
}

static json_t *read_number(cursor *rest, int type)
{
    const int size = type == BOOL ? 1 : (type <= UINT32 ? 4 : 8);
    const char *bytes = type >= BOOL && type <= POINTER ? take(rest, (uint64_t)size) : NULL;
    if (!bytes) return NULL;
    if (type == INT32 || type == INT64)
        return json_real((double)spim_signed_at(bytes, size, false));
    return real_or_null(type == REAL ? spim_real_at(bytes, size, false)
                                     : (double)spim_number_at(bytes, size, false));
}

/* An item is a type, a name in UTF-16 after its length, and a value. A level has its count of
 * items, its length, the items, and an offset for each. */
/* NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST deep */
static json_t *read_items(cursor rest, uint64_t count, int depth)
{
    json_t *object = depth < DEEPEST ? json_object() : NULL;
    for (const char *head; object && count-- && (head = take(&rest, 2)) && *head;) {
        const size_t length = (unsigned char)head[1];
        const char *units = take(&rest, 2 * length), *sizes = NULL;
        char name[256] = "";
        for (size_t i = 0; units && i < length; i++) name[i] = units[2 * i];
        json_t *value = NULL;
        if (units && *head == LEVEL && (sizes = take(&rest, 12))) {
            const char *items = take(&rest, spim_u64_at(sizes + 4) - (uint64_t)(rest.at - head));
            if (items) value = read_items((cursor){items, rest.at}, spim_u32_at(sizes), depth + 1);
            if (!take(&rest, 8 * spim_u32_at(sizes))) rest.at = rest.end;
        } else if (units) {
            value = *head == TEXT
                        ? read_text(&rest)
                        : (*head == BYTES ? read_bytes(&rest, name) : read_number(&rest, *head));
        }
        if (add_member(object, name, value)) continue;
        json_decref(object);
        object = NULL;
    }
    return object;
}

/* The header does not say for certain how much there is. */
static json_t *read_packed(spim_bytes chunk)
{
    enum { PACKED_HEAD = 12 };
    json_t *tree = NULL;
    int outcome = Z_BUF_ERROR;
    for (uLongf room = 16 * chunk.size, size;
         chunk.size > PACKED_HEAD && outcome == Z_BUF_ERROR && room <= SPIM_LARGEST_METADATA;
         room *= 4) {
        char *items = malloc(size = room);
        if (!items) spim_error_set_memory(NULL, "metadata"); /* for an error scope */
        outcome = items ? uncompress((Bytef *)items, &size, (Bytef *)chunk.data + PACKED_HEAD,
                                     chunk.size - PACKED_HEAD)
                        : Z_MEM_ERROR;
        if (outcome == Z_OK) tree = read_items((cursor){items, items + size}, UINT64_MAX, 0);
        free(items);
    }
    return tree;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST deep */
static json_t *from_xml(const spim_xml *element, int depth)
{
    const char *type = spim_xml_attribute(element, "runtype"),
               *text = spim_xml_attribute(element, "value");
    if (text && type && strcmp(type, "bool") == 0) return json_real(*text == 't' || *text == '1');
    if (text && type && spim_starts_with(type, "CLx")) return json_string_nocheck(text);
    if (text) return real_or_null(spim_stated_number(text, NAN));
    json_t *object = json_object();
    for (const spim_xml *child = element->children; child && depth < DEEPEST; child = child->next)
        if (!add_member(object, child->name, from_xml(child, depth + 1)))
            spim_error_set_memory(NULL, "metadata"); /* for an error scope */
    return object;
}

json_t *spim_nd2_parse(spim_bytes chunk)
{
    json_t *tree = NULL;
    spim_xml *root;
    if (*chunk.data == PACKED) {
        tree = read_packed(chunk);
    } else if (*chunk.data != '<') {
        tree = read_items((cursor){chunk.data, chunk.data + chunk.size}, 1, 0);
    } else if (!spim_xml_parse(chunk.data, "", &root, NULL)) {
        tree = from_xml(root, 0);
        spim_xml_destroy(root);
    }
    /* All is wrapped in one member. */
    json_t *content = json_incref(json_object_size(tree) == 1 ? spim_nd2_first(tree) : tree);
    json_decref(tree);
    return content;
}
