/* The JSON of a Zarr's groups and arrays, in versions 2 and 3. */
#include <blosc.h>
#include <stdlib.h>

#include "base/json.h"
#include "formats/common/stored.h"
#include "formats/write/zarr.h"

/* Takes the text, which is NULL if memory ran out. */
static spim_status write_text(const spim_draft *draft, const char *path, const char *name,
                              char *text, spim_error *err)
{
    if (!text) return spim_fail_memory(err, "a Zarr's metadata");
    const spim_key key = spim_key_in(path, "%s", name);
    spim_status status =
        draft->is_resumed ? spim_output_folder_erase(&draft->folder, key.text, err) : SPIM_OK;
    if (!status)
        status = spim_output_folder_write(&draft->folder, key.text, 0, text, strlen(text), err);
    free(text);
    return status;
}

spim_status spim_zarr_write_group(const spim_draft *draft, const char *path, char *attributes,
                                  spim_error *err)
{
    if (draft->job->zarr_format == 2) {
        SPIM_TRY(write_text(draft, path, ".zattrs", attributes, err));
        return write_text(draft, path, ".zgroup", spim_text_copy("{\n  \"zarr_format\": 2\n}"),
                          err);
    }
    if (!attributes) return spim_fail_memory(err, "a Zarr's metadata");
    spim_builder text = {0};
    spim_builder_add(&text, "{\"zarr_format\": 3, \"node_type\": \"group\", \"attributes\": %s}",
                     attributes);
    free(attributes);
    return write_text(draft, path, "zarr.json", spim_builder_finish(&text), err);
}

static json_t *shape_json(int64_t t, int64_t c, const int64_t sides[3])
{
    return json_pack("[I, I, I, I, I]", (json_int_t)t, (json_int_t)c, (json_int_t)sides[2],
                     (json_int_t)sides[1], (json_int_t)sides[0]);
}

/* Both take `shape` and `fill`. */
static json_t *version_2_json(const spim_zarr_array *self, json_t *shape, json_t *fill)
{
    return json_pack("{s:i, s:o, s:o, s:s, s:o, s:s, s:n, s:s, s:{s:s, s:s, s:i, s:i, s:i}}",
                     "zarr_format", 2, "shape", shape, "chunks", shape_json(1, 1, self->chunk),
                     "dtype", spim_stored_code(self->source->info.dtype).text, "fill_value", fill,
                     "order", "C", "filters", "dimension_separator", "/", "compressor", "id",
                     "blosc", "cname", SPIM_ZARR_COMPRESSOR, "clevel", SPIM_ZARR_EFFORT, "shuffle",
                     BLOSC_SHUFFLE, "blocksize", 0);
}

/* Takes the settings. */
static json_t *extension(const char *name, json_t *settings)
{
    return json_pack("{s:s, s:o}", "name", name, "configuration", settings);
}

static json_t *bytes_codec(bool big_endian)
{
    return extension("bytes", json_pack("{s:s}", "endian", big_endian ? "big" : "little"));
}

static json_t *version_3_json(const spim_zarr_array *self, json_t *shape, json_t *fill)
{
    const spim_dtype dtype = self->source->info.dtype;
    int64_t shard[3];
    for (int axis = 0; axis < 3; axis++) shard[axis] = self->chunk[axis] * self->per_file[axis];
    json_t *blosc = json_pack("{s:s, s:i, s:s, s:i, s:i}", "cname", SPIM_ZARR_COMPRESSOR, "clevel",
                              SPIM_ZARR_EFFORT, "shuffle", "shuffle", "typesize",
                              (int)spim_dtype_size(dtype), "blocksize", 0);
    json_t *sharding = json_pack(
        "{s:o, s:[o, o], s:[o, {s:s}], s:s}", "chunk_shape", shape_json(1, 1, self->chunk),
        "codecs", bytes_codec(SPIM_BIG_ENDIAN), extension("blosc", blosc), "index_codecs",
        bytes_codec(false), "name", "crc32c", "index_location", "end");
    return json_pack(
        "{s:i, s:s, s:o, s:s, s:o, s:o, s:o, s:[o], s:[s, s, s, s, s]}", "zarr_format", 3,
        "node_type", "array", "shape", shape, "data_type", spim_dtype_name(dtype), "fill_value",
        fill, "chunk_grid",
        extension("regular", json_pack("{s:o}", "chunk_shape", shape_json(1, 1, shard))),
        "chunk_key_encoding", extension("default", json_pack("{s:s}", "separator", "/")), "codecs",
        extension("sharding_indexed", sharding), "dimension_names", "t", "c", "z", "y", "x");
}

spim_status spim_zarr_write_header(const spim_zarr_array *self, spim_error *err)
{
    const bool is_sharded = self->is_sharded;
    const spim_source_info *info = &self->source->info;
    json_t *about = (is_sharded ? version_3_json : version_2_json)(
        self, shape_json(info->shape.t, info->shape.c, spim_source_box(self->source).stop),
        info->dtype == SPIM_DTYPE_BOOL ? json_false() : json_integer(0));
    char *text = spim_json_indented(about);
    json_decref(about);
    return write_text(self->draft, self->path, is_sharded ? "zarr.json" : ".zarray", text, err);
}
