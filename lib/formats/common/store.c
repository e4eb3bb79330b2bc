#include "formats/common/store.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "formats/common/http.h"
#include "formats/common/zip.h"
#include "os/path.h"

struct spim_store {
    char *root;
    spim_http *http; /* both NULL for a folder */
    spim_zip *zip;
    spim_interrupt interrupt;
};

spim_key spim_key_in(const char *group, const char *format, ...)
{
    spim_key key;
    size_t used = spim_format(key.text, sizeof key.text, "%s%s", group, *group ? "/" : "");
    used = spim_size_min(used, sizeof key.text - 1);
    va_list args;
    va_start(args, format);
    spim_vformat(key.text + used, sizeof key.text - used, format, args);
    va_end(args);
    return key;
}

spim_status spim_store_create(const char *root, spim_interrupt interrupt, spim_store **out,
                              spim_error *err)
{
    spim_store *store = *out = calloc(1, sizeof *store);
    if (!store) return spim_fail_memory(err, "a store");
    store->interrupt = interrupt;
    store->root = spim_text_copy(root);
    spim_status status = store->root ? SPIM_OK : spim_fail_memory(err, "a path");
    if (!status && spim_path_is_url(root))
        status = spim_http_create(store->root, interrupt, &store->http, err);
    else if (!status && !spim_path_is_folder(root) && spim_path_exists(root))
        status = spim_zip_open(root, &store->zip, err);
    if (!status) return SPIM_OK;
    spim_store_destroy(store);
    *out = NULL;
    return status;
}

void spim_store_destroy(spim_store *store)
{
    if (!store) return;
    spim_http_destroy(store->http);
    spim_zip_close(store->zip);
    free(store->root);
    free(store);
}

static char *path_of(const spim_store *store, const char *key)
{
    return spim_path_join(store->root, key + strspn(key, "/"));
}

static spim_status read_range(const spim_file *file, spim_range range, spim_bytes *out,
                              spim_error *err)
{
    if (range.whole) return spim_file_load(file, range.length, out, err);
    if (range.from_end) range.offset = file->size - spim_size_min(file->size, range.length);
    return spim_file_load_part(file, range.offset, range.length, out, err);
}

static spim_status get(spim_store *store, const char *key, spim_range range, bool may_be_refused,
                       spim_bytes *out, spim_error *err)
{
    *out = (spim_bytes){0};
    SPIM_TRY(spim_interrupt_check(store->interrupt, err));
    if (store->http) return spim_http_get(store->http, key, range, may_be_refused, out, err);
    if (store->zip) return spim_zip_get(store->zip, key, range, out, err);
    char *path = path_of(store, key);
    if (!path) return spim_fail_memory(err, "a path");
    spim_file *file;
    spim_status status = spim_file_open_if_present(path, &file, err);
    if (file) status = read_range(file, range, out, err);
    spim_file_close(file);
    free(path);
    return status;
}

spim_status spim_store_get(spim_store *store, const char *key, spim_range range, spim_bytes *out,
                           spim_error *err)
{
    return get(store, key, range, false, out, err);
}

bool spim_store_probe_absence(spim_store *store)
{
    return store->http && spim_http_probe_absence(store->http);
}

spim_status spim_store_metadata(spim_store *store, const char *key, spim_bytes *out,
                                spim_error *err)
{
    return get(store, key, (spim_range){.length = SPIM_LARGEST_METADATA, .whole = true}, true, out,
               err);
}

/* Python writes these words, which JSON lacks. The room for "null" comes from what precedes. */
static void blank_special_numbers(char *text)
{
    static const char *const words[] = {" NaN", "-Infinity", "Infinity"};
    for (bool quoted = false; *text; text++) {
        if (*text == '"') quoted = !quoted;
        if (quoted && *text == '\\' && text[1]) text++;
        for (int i = 0; !quoted && i < SPIM_COUNT(words); i++)
            if (*text == *words[i] && spim_starts_with(text, words[i])) {
                memset(text, ' ', strlen(words[i]));
                for (int letter = 0; letter < 4; letter++) text[letter] = "null"[letter];
            }
    }
}

spim_status spim_store_json(spim_store *store, const char *key, json_t **out, spim_error *err)
{
    *out = NULL;
    spim_bytes text;
    SPIM_TRY(spim_store_metadata(store, key, &text, err));
    if (!text.data) return SPIM_OK;
    blank_special_numbers(text.data);
    spim_status status = spim_json_load(text.data, text.size, JSON_DECODE_INT_AS_REAL, out, err);
    free(text.data);
    if (status != SPIM_ERR_FORMAT) return status;
    return spim_fail_within(err, status, "'%s/%s' is damaged", store->root, key);
}

spim_status spim_store_list(const spim_store *store, const char *group, spim_names *names,
                            spim_error *err)
{
    if (store->http) return SPIM_OK;
    if (store->zip) return spim_zip_list(store->zip, group, NULL, names, err);
    char *path = path_of(store, group);
    if (!path) return spim_fail_memory(err, "a path");
    spim_status status =
        spim_path_is_folder(path) ? spim_names_in_folder(names, path, err) : SPIM_OK;
    free(path);
    return status;
}

bool spim_store_sample(const spim_store *store, const char *array, spim_key *name)
{
    static const char letters[] = "c.0123456789";
    char *path = store->http ? NULL : path_of(store, array);
    spim_names names = {0};
    const bool listed =
        path && !(store->zip ? spim_zip_list(store->zip, array, letters, &names, NULL)
                             : spim_names_sample(&names, path, letters, NULL));
    *name = spim_key_in("", "%s", names.count ? names.items[0] : "");
    spim_names_clear(&names);
    free(path);
    return listed;
}

const char *spim_json_word(const json_t *object, const char *key)
{
    const char *word = json_string_value(key ? json_object_get(object, key) : object);
    return word ? word : "";
}

int spim_json_sizes(const json_t *list, int64_t *sizes, int most)
{
    if (!json_is_array(list) || json_array_size(list) > (size_t)most) return -1;
    for (size_t i = 0; i < json_array_size(list); i++) {
        double size = json_number_value(json_array_get(list, i));
        if (!json_is_number(json_array_get(list, i)) || size < 0 || size != floor(size)) return -1;
        sizes[i] = (int64_t)fmin(size, 1e18);
    }
    return (int)json_array_size(list);
}
