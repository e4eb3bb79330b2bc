/* Chunks go into their shard in the order in which they are ready, and its index comes last. So
 * only the indices of one volume are held, however large a shard is. */
#include "formats/write/zarr.h"

#include <blosc.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "formats/common/codec.h"
#include "formats/common/stored.h"

enum { CHUNK_VOXELS = 1 << 20, CHUNK_PLANES = 64, COMPRESSION_LEVEL = 1 };
enum { ENTRY_BYTES = 16, CHECKSUM_BYTES = 4 };
static const int64_t chunks_in_shard[3] = {8, 8, 4};
static const char compressor[] = "zstd";

typedef struct {
    const spim_zarr_output *output;
    const char *path;
    const spim_source *source;
    spim_chunk_watcher watcher;
    int64_t chunk[3], per_file[3], files[3]; /* x, y, z: in voxels, in chunks, and in a volume */
    size_t chunk_bytes, index_bytes;

    /* By shard, of the volume in hand; NULL without shards. */
    _Atomic uint64_t *ends;
    unsigned char *indices;
} array_writer;

/* Takes the text, which is NULL if memory ran out. */
static spim_status write_text(const spim_zarr_output *output, const char *path, const char *name,
                              char *text, spim_error *err)
{
    const spim_status status =
        text ? spim_output_folder_write(&output->folder, spim_key_in(path, "%s", name).text, 0,
                                        text, strlen(text), err)
             : spim_fail_memory(err, "a Zarr's metadata");
    free(text);
    return status;
}

spim_status spim_zarr_write_group(const spim_zarr_output *output, const char *path,
                                  char *attributes, spim_error *err)
{
    if (output->job->zarr_format == 2) {
        SPIM_TRY(write_text(output, path, ".zattrs", attributes, err));
        return write_text(output, path, ".zgroup", spim_text_copy("{\n  \"zarr_format\": 2\n}"),
                          err);
    }
    if (!attributes) return spim_fail_memory(err, "a Zarr's metadata");
    spim_builder text = {0};
    spim_builder_add(&text, "{\"zarr_format\": 3, \"node_type\": \"group\", \"attributes\": %s}",
                     attributes);
    free(attributes);
    return write_text(output, path, "zarr.json", spim_builder_finish(&text), err);
}

static json_t *shape_json(int64_t t, int64_t c, const int64_t sides[3])
{
    return json_pack("[I, I, I, I, I]", (json_int_t)t, (json_int_t)c, (json_int_t)sides[2],
                     (json_int_t)sides[1], (json_int_t)sides[0]);
}

/* Both take `shape` and `fill`. */
static json_t *version_2_json(const array_writer *self, json_t *shape, json_t *fill)
{
    return json_pack("{s:i, s:o, s:o, s:s, s:o, s:s, s:n, s:s, s:{s:s, s:s, s:i, s:i, s:i}}",
                     "zarr_format", 2, "shape", shape, "chunks", shape_json(1, 1, self->chunk),
                     "dtype", spim_stored_code(self->source->info.dtype).text, "fill_value", fill,
                     "order", "C", "filters", "dimension_separator", "/", "compressor", "id",
                     "blosc", "cname", compressor, "clevel", COMPRESSION_LEVEL, "shuffle",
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

static json_t *version_3_json(const array_writer *self, json_t *shape, json_t *fill)
{
    const spim_dtype dtype = self->source->info.dtype;
    int64_t shard[3];
    for (int axis = 0; axis < 3; axis++) shard[axis] = self->chunk[axis] * self->per_file[axis];
    json_t *blosc =
        json_pack("{s:s, s:i, s:s, s:i, s:i}", "cname", compressor, "clevel", COMPRESSION_LEVEL,
                  "shuffle", "shuffle", "typesize", (int)spim_dtype_size(dtype), "blocksize", 0);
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

static spim_status write_metadata(const array_writer *self, bool is_sharded, spim_error *err)
{
    const spim_source_info *info = &self->source->info;
    json_t *about = (is_sharded ? version_3_json : version_2_json)(
        self, shape_json(info->shape.t, info->shape.c, spim_source_box(self->source).stop),
        info->dtype == SPIM_DTYPE_BOOL ? json_false() : json_integer(0));
    char *text = spim_json_indented(about);
    json_decref(about);
    return write_text(self->output, self->path, is_sharded ? "zarr.json" : ".zarray", text, err);
}

/* `file` counts through the files of a volume, with x fastest. */
static spim_status write_part(const array_writer *self, spim_region volume, int64_t file,
                              uint64_t offset, const void *data, size_t bytes, spim_error *err)
{
    const int64_t *files = self->files;
    const spim_key key =
        spim_key_in(self->path, "%s%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64,
                    self->ends ? "c/" : "", volume.time, volume.channel, file / files[0] / files[1],
                    file / files[0] % files[1], file % files[0]);
    return spim_output_folder_write(&self->output->folder, key.text, offset, data, bytes, err);
}

static void put_little_endian(unsigned char *to, uint64_t number, int bytes)
{
    for (int i = 0; i < bytes; i++) to[i] = (unsigned char)(number >> 8 * i);
}

static spim_status store_chunk(const array_writer *self, spim_region piece, const char *data,
                               size_t bytes, spim_error *err)
{
    int64_t file = 0, entry = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t index = piece.box.start[axis] / self->chunk[axis],
                      across = self->per_file[axis];
        file = file * self->files[axis] + index / across;
        entry = entry * across + index % across;
    }
    uint64_t offset = 0;
    if (self->ends) {
        unsigned char *pair =
            self->indices + (size_t)file * self->index_bytes + entry * ENTRY_BYTES;
        offset = atomic_fetch_add(&self->ends[file], bytes);
        put_little_endian(pair, offset, 8);
        put_little_endian(pair + 8, bytes, 8);
    }
    return write_part(self, piece, file, offset, data, bytes, err);
}

/* Pads the piece to a full chunk. One that is all zeros is left out, as that is the fill value. */
static spim_status write_chunk(void *user, spim_region piece, spim_block voxels, void *scratch,
                               spim_error *err)
{
    const array_writer *self = user;
    const size_t size = spim_dtype_size(self->source->info.dtype), bytes = self->chunk_bytes;
    if (spim_block_is_clear(voxels, piece.box, size)) return SPIM_OK;
    if (self->watcher.see) self->watcher.see(self->watcher.user, piece, voxels, scratch);
    const int64_t *chunk = self->chunk;
    const spim_block full = spim_block_dense(
        memset(scratch, 0, bytes), (spim_box){.stop = {chunk[0], chunk[1], chunk[2]}}, size);
    for (int64_t z = 0; z < spim_box_side(piece.box, 2); z++)
        for (int64_t y = 0; y < spim_box_side(piece.box, 1); y++)
            memcpy(spim_block_row(full, y, z), spim_block_row(voxels, y, z),
                   (size_t)spim_box_side(piece.box, 0) * size);

    char *packed = full.data + bytes;
    const int length = blosc_compress_ctx(COMPRESSION_LEVEL, BLOSC_SHUFFLE, size, bytes, full.data,
                                          packed, bytes + BLOSC_MAX_OVERHEAD, compressor, 0, 1);
    if (length <= 0)
        return spim_fail(err, SPIM_ERR_IO, "cannot write '%s': this Blosc cannot compress with %s",
                         self->output->job->path, compressor);
    return store_chunk(self, piece, packed, (size_t)length, err);
}

static spim_status write_volume(array_writer *self, spim_region volume, spim_progress progress,
                                spim_error *err)
{
    const int64_t *chunk = self->chunk;
    const size_t shards = self->ends ? spim_size_product(self->files) : 0,
                 listed = self->index_bytes - CHECKSUM_BYTES;
    if (shards) memset(self->indices, 0xFF, shards * self->index_bytes); /* no chunk is there */
    const spim_sink sink = {{chunk[0], chunk[1], chunk[2]},
                            2 * self->chunk_bytes + BLOSC_MAX_OVERHEAD +
                                3 * (size_t)chunk[0] * sizeof(double),
                            write_chunk,
                            self};
    SPIM_TRY(spim_stream(self->source, volume, &sink, progress, err));
    for (size_t shard = 0; shard < shards; shard++) {
        const uint64_t end = atomic_exchange(&self->ends[shard], 0);
        if (!end) continue;
        unsigned char *index = self->indices + shard * self->index_bytes;
        put_little_endian(index + listed, spim_crc32c(index, listed), CHECKSUM_BYTES);
        SPIM_TRY(write_part(self, volume, (int64_t)shard, end, index, self->index_bytes, err));
    }
    return SPIM_OK;
}

static void plan_grid(array_writer *self, bool is_sharded)
{
    const spim_box box = spim_source_box(self->source);
    int64_t side = 1;
    self->chunk[2] = spim_min(box.stop[2], CHUNK_PLANES);
    while (4 * side * side * self->chunk[2] <= CHUNK_VOXELS) side *= 2;
    for (int axis = 0; axis < 3; axis++) {
        if (axis < 2) self->chunk[axis] = spim_min(box.stop[axis], side);
        const int64_t chunks = spim_ceil_div(box.stop[axis], self->chunk[axis]);
        self->per_file[axis] = is_sharded ? spim_min(chunks, chunks_in_shard[axis]) : 1;
        self->files[axis] = spim_ceil_div(chunks, self->per_file[axis]);
    }
    self->chunk_bytes = spim_size_product(self->chunk) * spim_dtype_size(self->source->info.dtype);
    self->index_bytes = spim_size_product(self->per_file) * ENTRY_BYTES + CHECKSUM_BYTES;
}

spim_status spim_zarr_write_array(const spim_zarr_output *output, const char *path,
                                  const spim_source *source, spim_chunk_watcher watcher,
                                  spim_progress progress, spim_error *err)
{
    const bool is_sharded = output->job->zarr_format == 3;
    array_writer self = {output, path, source, watcher};
    plan_grid(&self, is_sharded);
    SPIM_TRY(write_metadata(&self, is_sharded, err));
    spim_status status = SPIM_OK;
    if (is_sharded) {
        self.ends = calloc(spim_size_product(self.files), sizeof *self.ends);
        self.indices = calloc(spim_size_product(self.files), self.index_bytes);
        if (!self.ends || !self.indices)
            status = spim_fail_memory(err, "the indices of the shards");
    }
    const int64_t channels = source->info.shape.c, volumes = source->info.shape.t * channels;
    for (int64_t i = 0; i < volumes && !status; i++)
        status =
            write_volume(&self, (spim_region){i / channels, i % channels, spim_source_box(source)},
                         spim_progress_share(progress, i, volumes), err);
    free(self.indices);
    free((void *)self.ends);
    return status;
}
