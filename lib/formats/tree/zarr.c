/* The metadata of Zarr 2 and 3. */
#include <stdlib.h>

#include "formats/tree/tree.h"
#include "formats/tree/zarr_array.h"

enum { MOST_CHUNKS_IN_SHARD = 1 << 22 };

static spim_status fail_metadata(const spim_zarr_array *array, const char *key, spim_error *err)
{
    return spim_fail(
        err, SPIM_ERR_FORMAT,
        "the '%s' of the Zarr array '%s' is invalid, or of a kind that is not supported", key,
        array->base.name.text);
}

static const json_t *settings_of(const json_t *named)
{
    return json_object_get(named, "configuration");
}

/* An extension without settings may be its bare name. */
static const char *name_of(const json_t *extension)
{
    return spim_json_word(extension, json_is_object(extension) ? "name" : NULL);
}

static uint64_t fill_bits(const json_t *fill, spim_stored_type type)
{
    const char *word = spim_json_word(fill, NULL);
    if (spim_starts_with(word, "0x")) return strtoull(word, NULL, 16);
    double value = json_is_true(fill) ? 1 : json_number_value(fill);
    if (*word && !spim_parse_number(word, &value)) value = 0;
    if (type.kind != 'f') return (uint64_t)(int64_t)fmax(fmin(value, 9e18), -9e18);
    uint64_t wide;
    uint32_t narrow;
    memcpy(&wide, &value, sizeof wide);
    memcpy(&narrow, &(float){(float)value}, sizeof narrow);
    if (type.size != 2) return type.size == 8 ? wide : narrow;
    /* A half has 5 bits of exponent and 10 of fraction. */
    const int exponent = (int)spim_clamp(ilogb(value), -14, 16);
    const double half = rint(ldexp(fabs(value), 10 - exponent)) + 1024 * (exponent + 14);
    return (narrow >> 16 & 0x8000) | (isnan(value) ? 0x7E00 : (uint64_t)fmin(half, 0x7C00));
}

static void set_fill(spim_chunked *array, const json_t *fill)
{
    uint64_t bits = fill_bits(fill, array->type);
    for (int i = 0; i < array->type.size; i++)
        array->fill[array->type.big_endian ? array->type.size - 1 - i : i] = (char)(bits >> 8 * i);
}

static spim_status read_grid(spim_zarr_array *array, const json_t *shape, const json_t *chunk,
                             const char *type, spim_error *err)
{
    spim_chunked *base = &array->base;
    base->dims.rank = spim_json_sizes(shape, base->dims.size, SPIM_MAX_RANK);
    if (base->dims.rank < 0) return fail_metadata(array, "shape", err);
    if (spim_json_sizes(chunk, base->chunk, SPIM_MAX_RANK) != base->dims.rank)
        return fail_metadata(array, "chunks", err);
    for (int dim = 0; dim < base->dims.rank; dim++) array->per_shard[dim] = 1;
    base->type = spim_stored_parse(type);
    return spim_stored_check(base->type, type, base->name.text, NULL, err);
}

static spim_status add_codec(spim_zarr_array *array, const char *name, const json_t *settings,
                             spim_error *err)
{
    static const char prefix[] = "numcodecs.";
    if (spim_starts_with(name, prefix)) name += strlen(prefix);
    if (strcmp(name, "bitround") == 0) return SPIM_OK; /* it only cleared bits */
    double size = json_number_value(json_object_get(settings, "elementsize"));
    return spim_codecs_add(&array->codecs, name, size >= 1 && size < 256 ? (int)size : 4,
                           array->base.name.text, err);
}

static spim_status read_version_2(spim_zarr_array *array, const json_t *about, spim_error *err)
{
    spim_chunked *base = &array->base;
    SPIM_TRY(read_grid(array, json_object_get(about, "shape"), json_object_get(about, "chunks"),
                       spim_json_word(about, "dtype"), err));
    SPIM_TRY(spim_chunked_check(base, err));
    for (int dim = 0; *spim_json_word(about, "order") == 'F' && dim < base->dims.rank; dim++)
        base->order[dim] = base->dims.rank - 1 - dim;
    array->separator = *spim_json_word(about, "dimension_separator");

    const json_t *filters = json_object_get(about, "filters");
    for (size_t i = 0; i <= json_array_size(filters); i++) {
        const json_t *codec = i < json_array_size(filters) ? json_array_get(filters, i)
                                                           : json_object_get(about, "compressor");
        if (json_is_object(codec))
            SPIM_TRY(add_codec(array, spim_json_word(codec, "id"), codec, err));
    }
    return SPIM_OK;
}

/* Writers of nested keys long left the separator unstated, and with a wrong one all chunks would
 * seem absent. So the keys themselves decide; a server shows them only by the first chunk. */
static void find_separator(spim_zarr_array *array)
{
    spim_key key;
    if (spim_store_sample(array->store, array->path.text, &key) && *key.text) {
        array->separator = strchr(key.text, '.') ? '.' : '/';
    } else if (!array->separator) {
        key =
            spim_key_in(array->path.text, "%.*s", 2 * array->base.dims.rank - 1, "0/0/0/0/0/0/0/0");
        spim_bytes found;
        spim_store_get(array->store, key.text, (spim_range){0, 1}, &found, NULL);
        array->separator = found.data ? '/' : '.';
        free(found.data);
    }
}

static spim_status read_transpose(spim_zarr_array *array, const json_t *settings, spim_error *err)
{
    spim_chunked *base = &array->base;
    int64_t order[SPIM_MAX_RANK];
    int before[SPIM_MAX_RANK], seen = 0;
    memcpy(before, base->order, sizeof before);
    bool valid = spim_json_sizes(json_object_get(settings, "order"), order, SPIM_MAX_RANK) ==
                 base->dims.rank;
    for (int dim = 0; valid && dim < base->dims.rank; dim++) {
        valid = order[dim] < base->dims.rank && !(seen >> order[dim] & 1);
        if (valid) seen |= 1 << order[dim];
        if (valid) base->order[dim] = before[order[dim]];
    }
    return valid ? SPIM_OK : fail_metadata(array, "transpose", err);
}

static bool is_big_endian(const json_t *settings)
{
    return strcmp(spim_json_word(settings, "endian"), "big") == 0;
}

static spim_status read_sharding(spim_zarr_array *array, const json_t *settings, spim_error *err)
{
    spim_chunked *base = &array->base;
    int64_t inner[SPIM_MAX_RANK];
    uint64_t entries = 1;
    bool valid = spim_json_sizes(json_object_get(settings, "chunk_shape"), inner, SPIM_MAX_RANK) ==
                 base->dims.rank;
    for (int dim = 0; valid && dim < base->dims.rank; dim++) {
        valid = inner[dim] && base->chunk[dim] && base->chunk[dim] % inner[dim] == 0;
        if (valid) array->per_shard[dim] = base->chunk[dim] / inner[dim];
        entries = spim_size_mul(entries, (uint64_t)array->per_shard[dim]);
        base->chunk[dim] = inner[dim];
    }
    const json_t *codecs = json_object_get(settings, "index_codecs");
    const char *second = name_of(json_array_get(codecs, 1));
    if (!valid || entries > MOST_CHUNKS_IN_SHARD || json_array_size(codecs) > 2 ||
        (*second && strcmp(second, "crc32c") != 0))
        return fail_metadata(array, "sharding_indexed", err);
    array->is_sharded = true;
    array->index_first = strcmp(spim_json_word(settings, "index_location"), "start") == 0;
    array->index_big_endian = is_big_endian(settings_of(json_array_get(codecs, 0)));
    return *second ? spim_codecs_add(&array->index_codecs, second, 0, base->name.text, err)
                   : SPIM_OK;
}

static spim_status read_codecs(spim_zarr_array *array, const json_t *codecs, spim_error *err)
{
    const json_t *first = json_array_get(codecs, 0);
    if (json_array_size(codecs) == 1 && strcmp(name_of(first), "sharding_indexed") == 0) {
        SPIM_TRY(read_sharding(array, settings_of(first), err));
        codecs = json_object_get(settings_of(first), "codecs");
    }
    SPIM_TRY(spim_chunked_check(&array->base, err));
    for (size_t i = 0; i < json_array_size(codecs); i++) {
        const json_t *codec = json_array_get(codecs, i);
        const char *name = name_of(codec);
        if (strcmp(name, "bytes") == 0)
            array->base.type.big_endian = is_big_endian(settings_of(codec));
        else if (strcmp(name, "transpose") == 0)
            SPIM_TRY(read_transpose(array, settings_of(codec), err));
        else
            SPIM_TRY(add_codec(array, name, settings_of(codec), err));
    }
    return SPIM_OK;
}

/* Any further member may change what the chunks mean, unless it says that it does not. */
static spim_status check_members(const spim_zarr_array *array, json_t *about, spim_error *err)
{
    static const char *const known[] = {
        "zarr_format",        "node_type",  "shape",  "data_type",  "chunk_grid",
        "chunk_key_encoding", "fill_value", "codecs", "attributes", "storage_transformers",
        "dimension_names"};
    const char *key;
    json_t *value;
    json_object_foreach (about, key, value) {
        bool is_fine =
            json_is_null(value) || json_is_false(json_object_get(value, "must_understand"));
        for (int i = 0; i < SPIM_COUNT(known); i++) is_fine |= strcmp(key, known[i]) == 0;
        if (!is_fine) return fail_metadata(array, key, err);
    }
    if (strcmp(name_of(json_object_get(about, "chunk_grid")), "regular") != 0)
        return fail_metadata(array, "chunk_grid", err);
    return SPIM_OK;
}

static spim_status read_version_3(spim_zarr_array *array, json_t *about, spim_error *err)
{
    SPIM_TRY(check_members(array, about, err));
    const json_t *grid = settings_of(json_object_get(about, "chunk_grid"));
    SPIM_TRY(read_grid(array, json_object_get(about, "shape"), json_object_get(grid, "chunk_shape"),
                       spim_json_word(about, "data_type"), err));
    if (json_array_size(json_object_get(about, "storage_transformers")))
        return fail_metadata(array, "storage_transformers", err);
    const json_t *keys = json_object_get(about, "chunk_key_encoding");
    array->has_prefix = strcmp(name_of(keys), "v2") != 0;
    if (keys && array->has_prefix && strcmp(name_of(keys), "default") != 0)
        return fail_metadata(array, "chunk_key_encoding", err);
    array->separator = *spim_json_word(settings_of(keys), "separator");
    if (!array->separator) array->separator = array->has_prefix ? '/' : '.';
    spim_letters_from_names(json_object_get(about, "dimension_names"), false, array->base.dims.rank,
                            array->base.dims.letters);
    return read_codecs(array, json_object_get(about, "codecs"), err);
}

static spim_status load(spim_tree *tree, const char *path, const char *name, json_t **out,
                        spim_error *err)
{
    return spim_store_json(tree->store, spim_key_in(path, "%s", name).text, out, err);
}

static void close_array(spim_chunked *array)
{
    free(array);
}

static spim_status zarr_array(spim_tree *tree, const char *path, spim_key name, spim_chunked **out,
                              spim_error *err)
{
    json_t *about;
    SPIM_TRY(load(tree, path, tree->handle == 3 ? "zarr.json" : ".zarray", &about, err));
    if (!about) return SPIM_OK;
    spim_zarr_array *array = malloc(sizeof *array);
    spim_status status = array ? SPIM_OK : spim_fail_memory(err, "an array");
    if (array) {
        *array = (spim_zarr_array){{name, .fetch = spim_zarr_fetch, .close = close_array},
                                   tree->store,
                                   spim_key_in("", "%s", path)};
        *out = &array->base;
        status = tree->handle == 3 ? read_version_3(array, about, err)
                                   : read_version_2(array, about, err);
    }
    if (!status) find_separator(array);
    if (!status) set_fill(&array->base, json_object_get(about, "fill_value"));
    json_decref(about);
    return status;
}

static spim_status zarr_node(spim_tree *tree, const char *path, spim_node_kind *kind,
                             json_t **attributes, spim_error *err)
{
    json_t *about;
    SPIM_TRY(load(tree, path, tree->handle == 3 ? "zarr.json" : ".zarray", &about, err));
    bool is_array = json_object_get(about, "shape");
    if (!about && tree->handle == 2) SPIM_TRY(load(tree, path, ".zgroup", &about, err));
    *kind = is_array ? SPIM_NODE_ARRAY : (about ? SPIM_NODE_GROUP : SPIM_NODE_NONE);
    if (attributes) *attributes = json_incref(json_object_get(about, "attributes"));
    json_decref(about);
    if (!attributes || *attributes || tree->handle == 3) return SPIM_OK;
    SPIM_TRY(load(tree, path, ".zattrs", attributes, err));
    if (*attributes && !is_array) *kind = SPIM_NODE_GROUP;
    return SPIM_OK;
}

spim_status spim_zarr_start(spim_tree *tree, spim_interrupt interrupt, spim_error *err)
{
    static const spim_tree_ops ops = {zarr_node, spim_tree_list_store, zarr_array};
    tree->ops = &ops;
    SPIM_TRY(spim_store_create(tree->path, interrupt, &tree->store, err));
    json_t *about;
    SPIM_TRY(load(tree, "", "zarr.json", &about, err));
    tree->handle = about ? 3 : 2;
    tree->format = "zarr";
    json_decref(about);
    return SPIM_OK;
}
