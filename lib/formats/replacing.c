#include "formats/replacing.h"

#include <stdlib.h>

#include "base/error_scope.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/format.h"
#include "formats/png.h"
#include "formats/tiff_write.h"
#include "os/file.h"
#include "os/output.h"
#include "os/path.h"

#define LARGEST_ATTRIBUTES (64 * SPIM_MIB)

typedef struct {
    char bytes[SPIM_PROBE_BYTES]; /* padded and ended with zeros */
    size_t count;
} head;

static bool is_png(const head *start)
{
    return spim_png_probe((const unsigned char *)start->bytes, start->count);
}

static const char *past_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Whether the text opens with `bracket`, and has a number under a key, which is given with its
 * quotes. */
static bool has_number(const head *start, char bracket, const char *key)
{
    const char *at = *past_blanks(start->bytes) == bracket ? strstr(start->bytes, key) : NULL;
    if (at) at = past_blanks(at + strlen(key));
    return at && *at == ':' && spim_is_digit(*past_blanks(at + 1));
}

static bool is_scene(const head *start)
{
    return has_number(start, '{', "\"spimray\"");
}

static bool is_report(const head *start)
{
    return has_number(start, '{', "\"peak_device_bytes\"");
}

static bool is_links(const head *start)
{
    return has_number(start, '{', "\"links_used\"");
}

static bool is_keyframes(const head *start)
{
    const char *list = past_blanks(start->bytes);
    return has_number(start, '[', "\"frame\"") || (*list == '[' && *past_blanks(list + 1) == ']');
}

static bool is_table(const head *start)
{
    return spim_starts_with(start->bytes, "t,channel,label,");
}

static bool is_pipeline(const head *start)
{
    return spim_starts_with(start->bytes, "# A spimray pipeline");
}

static bool is_layer(const head *start)
{
    return spim_tiff_holds_layer(start->bytes, start->count);
}

/* A file is of a kind by its content, or, since a damaged one may be written again, by its name.
 * But .json and .txt tell no kind, and are the endings of a microscope's metadata too. */
static const struct {
    const char *name;
    bool (*probe)(const head *start);
    const char *endings[5];
} kinds[] = {
    [SPIM_FILE_PICTURE] = {"picture", is_png, {".png"}},
    [SPIM_FILE_LAYER] = {"layer", is_layer},
    [SPIM_FILE_VIDEO] = {"video", NULL, {".mp4", ".webm", ".gif"}},
    [SPIM_FILE_SCENE] = {"scene", is_scene},
    [SPIM_FILE_REPORT] = {"report", is_report},
    [SPIM_FILE_KEYFRAMES] = {"list of keyframes", is_keyframes},
    [SPIM_FILE_TABLE] = {"table", is_table, {".csv"}},
    [SPIM_FILE_PIPELINE] = {"pipeline", is_pipeline, {".pipeline"}},
    [SPIM_FILE_MESH] = {"mesh", NULL, {".ply", ".stl", ".obj", ".glb"}},
    [SPIM_FILE_LINKS] = {"report of stitching", is_links},
};

static spim_status read_head(const char *path, head *start, spim_error *err)
{
    spim_file *file;
    SPIM_TRY(spim_file_open(path, &file, err));
    start->count = spim_size_min(sizeof start->bytes - 1, file->size);
    spim_status status = spim_file_read(file, 0, start->bytes, start->count, err);
    spim_file_close(file);
    return status;
}

spim_status spim_replacing_check(const char *path, spim_file_kind kind, spim_error *err)
{
    uint64_t bytes;
    SPIM_TRY(spim_output_replaces(path, &bytes, err));
    if (!bytes) return SPIM_OK;
    head start = {{0}};
    SPIM_TRY(read_head(path, &start, err));

    bool is_alike = kinds[kind].probe && kinds[kind].probe(&start);
    for (const char *const *ending = kinds[kind].endings; *ending; ending++)
        is_alike |=
            spim_path_ends_with(path, *ending) && (kind == SPIM_FILE_PICTURE || !is_png(&start));
    const bool is_volume = !is_layer(&start) && spim_format_recognises(path, start.bytes);
    if (is_alike && !is_volume) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "cannot write '%s': it %s, and a %s replaces only a %s; choose another name",
                     path, is_volume ? "holds a volume" : "exists", kinds[kind].name,
                     kinds[kind].name);
}

spim_status spim_output_admit(const char *path, spim_file_kind kind, spim_error *err)
{
    SPIM_TRY(spim_replacing_check(path, kind, err));
    return spim_output_check(path, err);
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0) names++;
    return *names;
}

static spim_status refuse_addition(const char *store, const char *what, const char *name,
                                   spim_error *err)
{
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "cannot replace '%s': it also holds %s'%s', which would be lost; move that "
                     "away, or choose another name",
                     store, what, name);
}

static spim_status check_keys(const char *store, json_t *attributes, spim_error *err)
{
    static const char *const own[] = {"multiscales", "omero",    "image-label",
                                      "spimray",     "_creator", "_ARRAY_DIMENSIONS",
                                      "ome",         NULL};
    const char *key;
    json_t *value;
    json_object_foreach (attributes, key, value)
        if (!is_among(key, own)) return refuse_addition(store, "the attribute ", key, err);
    return SPIM_OK;
}

/* Of a .zattrs, or of a zarr.json, which has them within, and tells whether it is a group. */
static spim_status check_attributes(const char *store, const char *path, bool is_root,
                                    spim_error *err)
{
    spim_bytes text;
    SPIM_TRY(spim_path_load(path, LARGEST_ATTRIBUTES, &text, err));
    json_t *all = NULL;
    spim_json_load(text.data, text.size, 0, &all, NULL); /* damaged ones are lost already */
    const bool is_version_3 = spim_path_ends_with(path, ".json");
    json_t *attributes = is_version_3 ? json_object_get(all, "attributes") : all,
           *ome = json_object_get(attributes, "ome");
    json_object_del(ome, "version");
    spim_status status = check_keys(store, attributes, err);
    if (!status) status = check_keys(store, ome, err);
    if (!status && is_version_3 && all && !is_root && !json_object_get(all, "shape"))
        status = refuse_addition(store, "", path, err);
    json_decref(all);
    free(text.data);
    return status;
}

/* Levels and chunks are numbered. A group within the store is another image. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the folders */
static spim_status check_store(const char *store, const char *folder, spim_error *err)
{
    static const char *const metadata[] = {".zarray", ".zattrs", ".DS_Store", NULL};
    spim_names names = {0};
    spim_status status = spim_names_with_hidden(&names, folder, err);
    for (int64_t i = 0; i < names.count && !status; i++) {
        const char *name = names.items[i];
        char *path = spim_path_join(folder, name);
        /* Zarr 3 has a level's chunks in the folder c. */
        const bool is_numbered =
            !name[strspn(name, "0123456789.")] ||
            (folder != store && strcmp(name, "c") == 0 && spim_path_is_folder(path ? path : ""));
        if (!path)
            status = spim_fail_memory(err, "a path");
        else if (strcmp(name, ".zattrs") == 0 || strcmp(name, "zarr.json") == 0)
            status = check_attributes(store, path, folder == store, err);
        else if (is_numbered && spim_path_is_folder(path))
            status = check_store(store, path, err);
        else if (!is_numbered && !is_among(name, metadata) &&
                 (folder != store || strcmp(name, ".zgroup") != 0))
            status = refuse_addition(store, "", path, err);
        free(path);
    }
    spim_names_clear(&names);
    return status;
}

static spim_status check_volume(const char *path, bool overwrite, spim_error *err)
{
    const bool is_folder = spim_path_is_folder(path);
    uint64_t held = 0;
    spim_names names = {0};
    spim_status status = is_folder ? spim_names_with_hidden(&names, path, err)
                                   : spim_output_replaces(path, &held, err);
    held += (uint64_t)names.count;
    spim_names_clear(&names);
    if (status || !held) return status;
    if (is_folder) SPIM_TRY(check_store(path, path, err));
    if (overwrite) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "'%s' exists; choose another name, or replace it with --overwrite", path);
}

spim_status spim_replacing_check_volume(const char *path, bool overwrite, spim_error *err)
{
    return SPIM_IN_ERROR_SCOPE(check_volume(path, overwrite, err), err);
}
