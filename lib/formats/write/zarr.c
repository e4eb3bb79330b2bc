/* The files of an array. Chunks go into their shard in the order in which they are ready, and its
 * index comes last. So only the indices of one parcel are held, however large a shard is. */
#include "formats/write/zarr.h"

#include <blosc.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>

#include "formats/common/codec.h"
#include "os/path.h"
#include "os/system.h"
#include "os/thread.h"
#include "source/boxes.h"

enum { CHUNK_VOXELS = 1 << 20, CHUNK_PLANES = 64, CHECKED_AT_ONCE = 1 << 20 };
/* Blosc would choose blocks of 32 KiB, which take half as long again, and more room. */
enum { BLOCK_BYTES = 1 << 18 };
enum { ENTRY_BYTES = 16, CHECKSUM_BYTES = 4 };
static const int64_t chunks_in_shard[3] = {8, 8, 4};

/* Of a file, as far as it is written. */
typedef struct {
    uint64_t bytes;
    uint32_t crc;
} tally;

typedef struct {
    const spim_zarr_array *array;
    spim_region parcel;
    spim_tiling files;
    tally *tallies;         /* by file */
    unsigned char *indices; /* likewise; NULL without shards */
    spim_summary *summary;
    spim_lock lock;

    /* The batch in hand. */
    spim_tiling chunks;
    spim_block voxels;
} parcel_writer;

spim_zarr_array spim_zarr_array_of(spim_draft *draft, const char *path, const spim_source *source)
{
    spim_zarr_array self = {draft, path, source, draft->job->zarr_format == 3};
    const spim_box box = spim_source_box(source);
    int64_t side = 1;
    self.chunk[2] = spim_min(box.stop[2], CHUNK_PLANES);
    while (4 * side * side * self.chunk[2] <= CHUNK_VOXELS) side *= 2;
    for (int axis = 0; axis < 3; axis++) {
        if (axis < 2) self.chunk[axis] = spim_min(box.stop[axis], side);
        const int64_t chunks = spim_ceil_div(box.stop[axis], self.chunk[axis]);
        self.per_file[axis] = self.is_sharded ? spim_min(chunks, chunks_in_shard[axis]) : 1;
        self.file[axis] = self.chunk[axis] * self.per_file[axis];
    }
    self.batches = spim_stream_batches(source, box, self.chunk);
    return self;
}

static size_t voxel_bytes(const spim_zarr_array *self)
{
    return spim_dtype_size(self->source->info.dtype);
}

static size_t batch_bytes(const spim_zarr_array *self)
{
    return spim_tiling_largest(&self->batches) * voxel_bytes(self);
}

static size_t chunk_bytes(const spim_zarr_array *self)
{
    return spim_size_product(self->chunk) * voxel_bytes(self);
}

static size_t index_bytes(const spim_zarr_array *self)
{
    return spim_size_product(self->per_file) * ENTRY_BYTES + CHECKSUM_BYTES;
}

void spim_zarr_array_clear(spim_zarr_array *self)
{
    spim_pages_destroy(self->batch, batch_bytes(self));
    self->batch = NULL;
}

static spim_key key_of(const parcel_writer *self, int64_t file)
{
    const spim_zarr_array *array = self->array;
    const spim_box box = spim_tiling_at(&self->files, file);
    return spim_key_in(array->path, "%s%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64,
                       array->is_sharded ? "c/" : "", self->parcel.time, self->parcel.channel,
                       box.start[2] / array->file[2], box.start[1] / array->file[1],
                       box.start[0] / array->file[0]);
}

static uint64_t digest_of(const parcel_writer *self)
{
    uint64_t digest = 0;
    for (const tally *each = self->tallies; each < self->tallies + self->files.count; each++)
        digest = spim_hash(digest, (const uint64_t[]){each->bytes, each->crc}, 16);
    return digest;
}

static spim_status append(parcel_writer *self, int64_t file, const void *data, size_t bytes,
                          uint64_t *offset, spim_error *err)
{
    const uint32_t crc = libdeflate_crc32(0, data, bytes);
    tally *so_far = &self->tallies[file];
    spim_lock_take(&self->lock);
    *offset = so_far->bytes;
    *so_far = (tally){*offset + bytes, (uint32_t)crc32_combine(so_far->crc, crc, (z_off_t)bytes)};
    spim_lock_give(&self->lock);
    return spim_output_folder_write(&self->array->draft->folder, key_of(self, file).text, *offset,
                                    data, bytes, err);
}

static void put_little_endian(unsigned char *to, uint64_t number, int bytes)
{
    for (int i = 0; i < bytes; i++) to[i] = (unsigned char)(number >> 8 * i);
}

static spim_status store_chunk(parcel_writer *self, spim_box box, const char *data, size_t bytes,
                               spim_error *err)
{
    const spim_zarr_array *array = self->array;
    int64_t file = 0, entry = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t index = (box.start[axis] - self->parcel.box.start[axis]) / array->chunk[axis],
                      across = array->per_file[axis];
        file = file * self->files.counts[axis] + index / across;
        entry = entry * across + index % across;
    }
    uint64_t offset;
    SPIM_TRY(append(self, file, data, bytes, &offset, err));
    if (!self->indices) return SPIM_OK;
    unsigned char *pair = self->indices + (size_t)file * index_bytes(array) + entry * ENTRY_BYTES;
    put_little_endian(pair, offset, 8);
    put_little_endian(pair + 8, bytes, 8);
    return SPIM_OK;
}

/* Pads the voxels to a full chunk. */
static spim_block gather(const parcel_writer *self, spim_box box, void *room)
{
    const int64_t *chunk = self->array->chunk;
    const size_t size = voxel_bytes(self->array);
    const spim_block from = spim_block_within(self->voxels, self->chunks.box, box.start, size),
                     full = spim_block_dense(
                         room, (spim_box){.stop = {chunk[0], chunk[1], chunk[2]}}, size);
    if (spim_box_voxels(box) < spim_size_product(chunk)) memset(room, 0, chunk_bytes(self->array));
    for (int64_t z = 0; z < spim_box_side(box, 2); z++)
        for (int64_t y = 0; y < spim_box_side(box, 1); y++)
            memcpy(spim_block_row(full, y, z), spim_block_row(from, y, z),
                   (size_t)spim_box_side(box, 0) * size);
    return full;
}

/* One that is all zeros is left out, as that is the fill value. The scratch memory holds three rows
 * of doubles, the chunk, and what it is packed to. */
static spim_status write_chunk(void *user, int64_t index, void *scratch, spim_error *err)
{
    parcel_writer *self = user;
    const spim_zarr_array *array = self->array;
    const size_t size = voxel_bytes(array), bytes = chunk_bytes(array);
    spim_region piece = self->parcel;
    piece.box = spim_tiling_at(&self->chunks, index);
    spim_block voxels = spim_block_within(self->voxels, self->chunks.box, piece.box.start, size);
    const bool is_clear = spim_block_is_clear(voxels, piece.box, size);
    if (!is_clear) voxels = gather(self, piece.box, (double *)scratch + 3 * array->chunk[0]);
    if (self->summary) {
        spim_summary part;
        SPIM_TRY(spim_summary_of(array->source, piece, voxels, is_clear, scratch, &part, err));
        spim_lock_take(&self->lock);
        spim_summary_add(self->summary, &part);
        spim_lock_give(&self->lock);
    }
    if (is_clear) return SPIM_OK;

    char *packed = voxels.data + bytes;
    const int length =
        blosc_compress_ctx(SPIM_ZARR_EFFORT, BLOSC_SHUFFLE, size, bytes, voxels.data, packed,
                           bytes + BLOSC_MAX_OVERHEAD, SPIM_ZARR_COMPRESSOR, BLOCK_BYTES, 1);
    if (length <= 0)
        return spim_fail(err, SPIM_ERR_IO, "cannot write '%s': this Blosc cannot compress with %s",
                         array->draft->job->path, SPIM_ZARR_COMPRESSOR);
    return store_chunk(self, piece.box, packed, (size_t)length, err);
}

static spim_status write_batch(parcel_writer *self, spim_box box, spim_progress progress,
                               spim_error *err)
{
    const spim_zarr_array *array = self->array;
    self->chunks = spim_tiling_of(box, array->chunk);
    self->voxels = spim_block_dense(array->batch, box, voxel_bytes(array));
    SPIM_TRY(spim_source_fill(array->source,
                              (spim_region){self->parcel.time, self->parcel.channel, box},
                              self->voxels, spim_progress_share(progress, 0, 2), err));
    const uint64_t scratch_bytes =
        3 * (size_t)array->chunk[0] * sizeof(double) + 2 * chunk_bytes(array) + BLOSC_MAX_OVERHEAD;
    return spim_loop_run(&(spim_loop){self->chunks.count, scratch_bytes, write_chunk, self},
                         spim_progress_share(progress, 1, 2), err);
}

static spim_status write_files(parcel_writer *self, spim_progress progress, spim_error *err)
{
    const spim_zarr_array *array = self->array;
    const size_t bytes = index_bytes(array), listed = bytes - CHECKSUM_BYTES;
    for (int64_t i = 0; array->draft->is_resumed && i < self->files.count; i++)
        SPIM_TRY(spim_output_folder_erase(&array->draft->folder, key_of(self, i).text, err));
    if (self->indices)
        memset(self->indices, 0xFF, (size_t)self->files.count * bytes); /* no chunk is there */
    const spim_tiling batches = spim_tiling_from_corner(self->parcel.box, array->batches.tile);
    for (int64_t i = 0; i < batches.count; i++)
        SPIM_TRY(write_batch(self, spim_tiling_at(&batches, i),
                             spim_progress_share(progress, i, batches.count), err));
    for (int64_t i = 0; self->indices && i < self->files.count; i++) {
        if (!self->tallies[i].bytes) continue;
        unsigned char *index = self->indices + (size_t)i * bytes;
        put_little_endian(index + listed, spim_crc32c(index, listed), CHECKSUM_BYTES);
        SPIM_TRY(append(self, i, index, bytes, &(uint64_t){0}, err));
    }
    return SPIM_OK;
}

spim_status spim_zarr_write_parcel(spim_zarr_array *self, spim_region parcel, spim_summary *summary,
                                   uint64_t *digest, spim_progress progress, spim_error *err)
{
    parcel_writer writer = {self, parcel, spim_tiling_of(parcel.box, self->file),
                            .summary = summary};
    if (!self->batch) self->batch = spim_pages_create(batch_bytes(self));
    writer.tallies = calloc((size_t)writer.files.count, sizeof *writer.tallies);
    if (self->is_sharded) writer.indices = malloc((size_t)writer.files.count * index_bytes(self));
    spim_lock_init(&writer.lock);
    const spim_status status =
        self->batch && writer.tallies && (writer.indices || !self->is_sharded)
            ? write_files(&writer, progress, err)
            : spim_fail_memory(err, "a batch of voxels");
    if (!status) *digest = digest_of(&writer);
    spim_lock_destroy(&writer.lock);
    free(writer.indices);
    free(writer.tallies);
    return status;
}

/* One that is empty or cannot be opened counts as absent, which differs from any that was written.
 */
static spim_status tally_file(void *user, int64_t index, void *scratch, spim_error *err)
{
    const parcel_writer *self = user;
    char *path = spim_path_join(self->array->draft->folder.temporary, key_of(self, index).text);
    if (!path) return spim_fail_memory(err, "a path");
    spim_file *file = NULL;
    spim_status status = SPIM_OK;
    tally *so_far = &self->tallies[index];
    spim_file_open_if_present(path, &file, NULL);
    while (file && so_far->bytes < file->size && !status) {
        const size_t bytes = spim_size_min(file->size - so_far->bytes, CHECKED_AT_ONCE);
        status = spim_file_read(file, so_far->bytes, scratch, bytes, err);
        if (!status)
            *so_far = (tally){so_far->bytes + bytes, libdeflate_crc32(so_far->crc, scratch, bytes)};
    }
    spim_file_close(file);
    free(path);
    return status;
}

spim_status spim_zarr_read_digest(const spim_zarr_array *self, spim_region parcel, uint64_t *digest,
                                  spim_progress progress, spim_error *err)
{
    parcel_writer reader = {self, parcel, spim_tiling_of(parcel.box, self->file)};
    reader.tallies = calloc((size_t)reader.files.count, sizeof *reader.tallies);
    if (!reader.tallies) return spim_fail_memory(err, "the checksums of the chunks");
    const spim_status status = spim_loop_run(
        &(spim_loop){reader.files.count, CHECKED_AT_ONCE, tally_file, &reader}, progress, err);
    *digest = digest_of(&reader);
    free(reader.tallies);
    return status;
}
