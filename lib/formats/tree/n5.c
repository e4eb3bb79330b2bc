/* N5. It lists dimensions with x first; here they are turned round. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/codec.h"
#include "formats/tree/tree.h"

typedef struct {
    spim_chunked base;
    spim_store *store;
    spim_key path;
    spim_codecs codecs;
} n5_array;

/* A block at the edge may be cut or full, and its header says which. */
static spim_status take_header(const spim_chunked *array, spim_piece *block, spim_error *err)
{
    const int rank = array->dims.rank;
    char *data = block->bytes.data;
    uint64_t mode = block->bytes.size >= 4 ? spim_number_at(data, 2, true) : UINT64_MAX;
    size_t header = 4 + 4 * (size_t)rank + (mode == 1 ? 4 : 0);
    bool valid = mode <= 1 && block->bytes.size > header &&
                 spim_number_at(data + 2, 2, true) == (uint64_t)rank;
    for (int dim = 0; valid && dim < rank; dim++) {
        block->shape[dim] = (int64_t)spim_number_at(data + 4 * (size_t)(rank - dim), 4, true);
        valid = block->shape[dim] <= array->chunk[dim];
    }
    if (!valid) return spim_fail(err, SPIM_ERR_FORMAT, "its header is invalid");
    block->bytes.size -= header;
    memmove(data, data + header, block->bytes.size);
    return SPIM_OK;
}

static spim_status n5_fetch(const spim_chunked *base, const int64_t *index, spim_piece *out,
                            spim_error *err)
{
    const n5_array *array = (const n5_array *)base;
    spim_key key = {""};
    for (int dim = base->dims.rank - 1; dim >= 0; dim--)
        key = spim_key_in(key.text, "%" PRId64, index[dim]);
    const spim_range range = {.length = spim_stored_limit(spim_chunk_bytes(base, base->chunk)),
                              .whole = true};
    spim_status status = spim_store_get(
        array->store, spim_key_in(array->path.text, "%s", key.text).text, range, &out->bytes, err);
    if (!status && out->bytes.data) status = take_header(base, out, err);
    if (!status && out->bytes.data)
        status =
            spim_decode(&array->codecs, 0, spim_chunk_bytes(base, out->shape), &out->bytes, err);
    return spim_chunk_failure(base, key.text, status, err);
}

static spim_status read_attributes(n5_array *array, const json_t *about, spim_error *err)
{
    spim_chunked *base = &array->base;
    int64_t size[SPIM_MAX_RANK], block[SPIM_MAX_RANK];
    int rank = spim_json_sizes(json_object_get(about, "dimensions"), size, SPIM_MAX_RANK);
    if (rank < 0 ||
        spim_json_sizes(json_object_get(about, "blockSize"), block, SPIM_MAX_RANK) != rank)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "the dimensions or the blockSize of the N5 dataset '%s' are invalid",
                         base->name.text);
    base->dims.rank = rank;
    for (int dim = 0; dim < rank; dim++) {
        base->dims.size[dim] = size[rank - 1 - dim];
        base->chunk[dim] = block[rank - 1 - dim];
    }
    spim_letters_from_names(json_object_get(about, "axes"), true, rank, base->dims.letters);
    const char *type = spim_json_word(about, "dataType");
    base->type = spim_stored_parse(type);
    base->type.big_endian = true;
    SPIM_TRY(spim_stored_check(base->type, type, base->name.text, NULL, err));
    SPIM_TRY(spim_chunked_check(base, err));

    const char *codec = spim_json_word(json_object_get(about, "compression"), "type");
    if (!*codec) codec = spim_json_word(about, "compressionType");
    if (!*codec || strcmp(codec, "raw") == 0) return SPIM_OK;
    return spim_codecs_add(&array->codecs, strcmp(codec, "lz4") == 0 ? "N5 lz4" : codec, 0,
                           base->name.text, err);
}

static void close_array(spim_chunked *array)
{
    free(array);
}

static spim_status n5_open_array(spim_tree *tree, const char *path, spim_key name,
                                 spim_chunked **out, spim_error *err)
{
    json_t *about;
    SPIM_TRY(spim_tree_attributes(tree, path, &about, err));
    if (!about) return SPIM_OK;
    n5_array *array = malloc(sizeof *array);
    spim_status status = array ? SPIM_OK : spim_fail_memory(err, "an array");
    if (array) {
        *array = (n5_array){{name, .fetch = n5_fetch, .close = close_array},
                            tree->store,
                            spim_key_in("", "%s", path)};
        *out = &array->base;
        status = read_attributes(array, about, err);
    }
    json_decref(about);
    return status;
}

/* Any folder is a group, with or without attributes. */
static spim_status n5_node(spim_tree *tree, const char *path, spim_node_kind *kind,
                           json_t **attributes, spim_error *err)
{
    json_t *about;
    SPIM_TRY(spim_store_json(tree->store, spim_key_in(path, "attributes.json").text, &about, err));
    spim_names names = {0};
    spim_status status = about ? SPIM_OK : spim_store_list(tree->store, path, &names, err);
    *kind = about || names.count || !*path ? SPIM_NODE_GROUP : SPIM_NODE_NONE;
    if (json_object_get(about, "blockSize") && json_object_get(about, "dimensions"))
        *kind = SPIM_NODE_ARRAY;
    spim_names_clear(&names);
    if (attributes) *attributes = json_incref(about);
    json_decref(about);
    return status;
}

spim_status spim_n5_start(spim_tree *tree, spim_interrupt interrupt, spim_error *err)
{
    static const spim_tree_ops ops = {n5_node, spim_tree_list_store, n5_open_array};
    tree->ops = &ops;
    tree->format = "n5";
    return spim_store_create(tree->path, interrupt, &tree->store, err);
}
