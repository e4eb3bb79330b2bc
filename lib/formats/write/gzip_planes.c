/* Bare planes in one gzip stream. Its pieces are deflated apart, on all cores, and end on whole
 * bytes, so that they can be joined. */
#define ZLIB_CONST
#include <stdlib.h>
#include <zlib.h>

#include "formats/replacing.h"
#include "formats/write/writer.h"
#include "os/thread.h"
#include "source/tiling.h"

enum { PIECE_BYTES = 1 << 20, ROOM = PIECE_BYTES + PIECE_BYTES / 512, PIECES = 32, BARE = -15 };
#define LARGEST_SLAB (192 * SPIM_MIB)

typedef struct {
    spim_output output;
    uint32_t checksum, bytes; /* of all so far; gzip counts modulo 2³² */
    const char *from;         /* the part in hand */
    size_t from_bytes;
    struct {
        size_t bytes;
        uint32_t checksum;
        unsigned char data[ROOM];
    } pieces[PIECES];
} stream;

static size_t bytes_of(const stream *self, int64_t piece)
{
    return spim_size_min(PIECE_BYTES, self->from_bytes - (size_t)piece * PIECE_BYTES);
}

static spim_status deflate_piece(void *user, int64_t piece, void *scratch, spim_error *err)
{
    (void)scratch;
    stream *self = user;
    z_stream deflater = {(const Bytef *)self->from + piece * PIECE_BYTES,
                         (uInt)bytes_of(self, piece), .next_out = self->pieces[piece].data, ROOM};
    self->pieces[piece].checksum = (uint32_t)crc32(0, deflater.next_in, deflater.avail_in);
    if (deflateInit2(&deflater, Z_BEST_SPEED, Z_DEFLATED, BARE, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        return spim_fail_memory(err, "a gzip stream");
    deflate(&deflater, Z_SYNC_FLUSH);
    self->pieces[piece].bytes = deflater.total_out;
    deflateEnd(&deflater);
    return SPIM_OK;
}

static spim_status put(stream *self, const void *data, size_t bytes, spim_error *err)
{
    return fwrite(data, 1, bytes, self->output.stream) == bytes
               ? SPIM_OK
               : spim_output_failure(&self->output, err);
}

static spim_status compress_all(stream *self, const char *data, size_t bytes, spim_error *err)
{
    for (size_t done = 0; done < bytes; done += self->from_bytes) {
        self->from = data + done;
        self->from_bytes = spim_size_min(bytes - done, (size_t)PIECES * PIECE_BYTES);
        const int64_t count = spim_ceil_div((int64_t)self->from_bytes, PIECE_BYTES);
        SPIM_TRY(
            spim_loop_run(&(spim_loop){count, 0, deflate_piece, self}, (spim_progress){0}, err));
        for (int64_t i = 0; i < count; i++) {
            SPIM_TRY(put(self, self->pieces[i].data, self->pieces[i].bytes, err));
            self->checksum = (uint32_t)crc32_combine(self->checksum, self->pieces[i].checksum,
                                                     (z_off_t)bytes_of(self, i));
        }
    }
    self->bytes += (uint32_t)bytes;
    return SPIM_OK;
}

/* Whole planes, as many as the source's chunks have if that fits; or else whole rows. */
static spim_tiling slabs_of(const spim_source *source)
{
    const spim_box box = spim_source_box(source);
    const int64_t row = box.stop[0] * (int64_t)spim_dtype_size(source->info.dtype),
                  rows = spim_clamp((int64_t)LARGEST_SLAB / row, 1, box.stop[1]),
                  most = spim_max((int64_t)LARGEST_SLAB / (row * box.stop[1]), 1),
                  usual = spim_round_up(spim_ceil_div(most, 6), source->chunk[2]);
    return spim_tiling_of(
        box, (const int64_t[]){box.stop[0], rows,
                               source->ops->read_large ? most : spim_min(usual, most)});
}

static spim_status compress_planes(stream *self, const spim_save_job *job, spim_error *err)
{
    const spim_source *source = job->source;
    const spim_tiling slabs = slabs_of(source);
    const size_t size = spim_dtype_size(source->info.dtype);
    const int64_t times = source->info.shape.t, count = times * source->info.shape.c * slabs.count;
    char *voxels = malloc(spim_tiling_largest(&slabs) * size);
    spim_status status = voxels ? SPIM_OK : spim_fail_memory(err, "a batch of voxels");
    for (int64_t i = 0; i < count && !status; i++) {
        const spim_region slab = {i / slabs.count % times, i / slabs.count / times,
                                  spim_tiling_at(&slabs, i % slabs.count)};
        const spim_block block = spim_block_dense(voxels, slab.box, size);
        status = spim_source_fill(source, slab, block, spim_progress_share(job->progress, i, count),
                                  err);
        if (!status)
            status = compress_all(self, voxels,
                                  block.plane_bytes * (size_t)spim_box_side(slab.box, 2), err);
    }
    free(voxels);
    return status;
}

spim_status spim_write_gzip_planes(const spim_save_job *job, const spim_plane_file *file,
                                   spim_error *err)
{
    static const unsigned char start[10] = {0x1F, 0x8B, Z_DEFLATED, [9] = 255};
    stream *self = calloc(1, sizeof *self);
    if (!self) return spim_fail_memory(err, "a gzip stream");
    spim_status status = spim_output_open(&self->output, job->path, err);
    if (!status) status = put(self, start, sizeof start, err);
    if (!status) status = compress_all(self, file->head, file->head_bytes, err);
    if (!status) status = compress_planes(self, job, err);
    unsigned char end[10] = {3}; /* an empty last block */
    for (int i = 0; i < 8; i++)
        end[2 + i] = (unsigned char)((i < 4 ? self->checksum : self->bytes) >> 8 * (i % 4));
    if (!status) status = put(self, end, sizeof end, err);
    /* Another job may have taken the name meanwhile. */
    if (!status) status = spim_replacing_check_volume(job->path, job->overwrite, err);
    status = spim_output_conclude(&self->output, status, err);
    free(self);
    return status;
}
