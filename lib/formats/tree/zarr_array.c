#include "formats/tree/zarr_array.h"

#include <inttypes.h>

enum { ENTRY_BYTES = 16, CHECKSUM_BYTES = 4 };

static spim_key key_of(const spim_zarr_array *array, const int64_t *index)
{
    spim_key key = {""};
    size_t used = spim_format(key.text, sizeof key.text, "%s", array->has_prefix ? "c" : "");
    for (int dim = 0; dim < array->base.dims.rank; dim++)
        used += spim_format(key.text + used, sizeof key.text - used, "%.*s%" PRId64, used ? 1 : 0,
                            &array->separator, index[dim] / array->per_shard[dim]);
    return key;
}

/* The caller releases *out, whether or not this succeeds. */
static spim_status shard_index(const spim_zarr_array *array, const char *file, uint64_t entries,
                               spim_piece **out, spim_error *err)
{
    const spim_piece_key key = {spim_hash(0, file, strlen(file)), UINT64_MAX};
    *out = spim_cache_find(array->base.cache, key);
    if (*out) return SPIM_OK;
    *out = spim_piece_create();
    if (!*out) return spim_fail_memory(err, "a shard's index");
    spim_bytes *bytes = &(*out)->bytes;
    const spim_range range = {.length = entries * ENTRY_BYTES +
                                        (uint64_t)array->index_codecs.count * CHECKSUM_BYTES,
                              .from_end = !array->index_first};
    SPIM_TRY(spim_store_get(array->store, file, range, bytes, err));
    if (bytes->data && spim_decode(&array->index_codecs, 0, entries * ENTRY_BYTES, bytes, err))
        return spim_fail(err, SPIM_ERR_FORMAT, "its index does not match its checksum");
    spim_cache_keep(array->base.cache, key, *out);
    return SPIM_OK;
}

/* Gives an empty range for an absent chunk. `range` comes with the most that it may hold. */
static spim_status find_in_shard(const spim_zarr_array *array, const char *file,
                                 const int64_t *index, spim_range *range, spim_error *err)
{
    uint64_t entries = 1, entry = 0, most = range->length;
    for (int dim = 0; dim < array->base.dims.rank; dim++) {
        uint64_t across = (uint64_t)array->per_shard[dim];
        entries *= across;
        entry = entry * across + (uint64_t)index[dim] % across;
    }
    *range = (spim_range){0};
    spim_piece *table;
    spim_status status = shard_index(array, file, entries, &table, err);
    if (!status && table->bytes.data) {
        const char *pair = table->bytes.data + entry * ENTRY_BYTES;
        uint64_t offset = spim_number_at(pair, 8, array->index_big_endian);
        uint64_t length = spim_number_at(pair + 8, 8, array->index_big_endian);
        if (length && length <= most && offset <= INT64_MAX)
            *range = (spim_range){offset, length};
        else if ((offset & length) != UINT64_MAX)
            status =
                spim_fail(err, SPIM_ERR_FORMAT, "entry %" PRIu64 " of its index is invalid", entry);
    }
    spim_piece_release(table);
    return status;
}

spim_status spim_zarr_fetch(const spim_chunked *base, const int64_t *index, spim_piece *out,
                            spim_error *err)
{
    const spim_zarr_array *array = (const spim_zarr_array *)base;
    const spim_key key = key_of(array, index), file = spim_key_in(array->path.text, "%s", key.text);
    const uint64_t bytes = spim_chunk_bytes(base, base->chunk);
    spim_range range = {.length = spim_stored_limit(bytes), .whole = true};
    spim_status status =
        array->is_sharded ? find_in_shard(array, file.text, index, &range, err) : SPIM_OK;
    if (!status && range.length)
        status = spim_store_get(array->store, file.text, range, &out->bytes, err);
    if (!status && out->bytes.data)
        status = spim_decode(&array->codecs, 0, bytes, &out->bytes, err);
    return spim_chunk_failure(base, key.text, status, err);
}
