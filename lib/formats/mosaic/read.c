/* Reading a box of a mosaic. Of bare pixels only the rows in the box are fetched. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/chunked.h"
#include "formats/mosaic/level.h"

enum { DECODING_LOCKS = 61, BAND_BYTES = 256 * 1024, ROWS_OF_A_MOSAIC = 64 };
enum { BEST_RATIO = 44000 }; /* of any codec here; no more memory is taken on a file's word */
#define SMALL_PLANE (32 * SPIM_MIB)

typedef struct {
    spim_stored_type type;
    const spim_names *paths;
    spim_record_ops ops;
    spim_shared_input *input;
    spim_file *file; /* of the first tile; the others are open only while they are read */
    /* Boxes that meet in one record wait for each other, so that it is decoded once. */
    spim_lock decoding[DECODING_LOCKS];
    int64_t count;
    spim_tile tiles[];
} reader;

/* The rows of one tile that a box wants. */
typedef struct {
    const spim_tile *tile;
    uint64_t first; /* among the record's pixels */
    int64_t width, height;
    spim_block into;
} part;

static spim_status locate(const reader *self, const spim_file *file, const spim_tile *tile,
                          spim_extent *pixels, spim_error *err)
{
    *pixels = (spim_extent){tile->record, tile->record_bytes};
    if (self->ops.locate) SPIM_TRY(self->ops.locate(file, tile, pixels, err));
    if (tile->encoding || pixels->bytes >= tile->record_bytes) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT, "it holds %" PRIu64 " bytes instead of %" PRIu64,
                     pixels->bytes, tile->record_bytes);
}

static spim_status copy_rows(const reader *self, const part *wanted, const char *from,
                             int64_t start, int64_t stop, spim_error *err)
{
    for (int64_t y = start; y < stop; y++)
        SPIM_TRY(spim_stored_convert(self->type, from + (y - start) * wanted->tile->row_bytes,
                                     wanted->tile->pixel_bytes, spim_block_row(wanted->into, y, 0),
                                     wanted->width, err));
    return SPIM_OK;
}

static spim_status read_bare(const reader *self, const spim_file *file, const part *wanted,
                             spim_error *err)
{
    const spim_tile *tile = wanted->tile;
    spim_extent pixels;
    SPIM_TRY(locate(self, file, tile, &pixels, err));
    const size_t pitch = (size_t)tile->row_bytes, first = pixels.offset + wanted->first,
                 length = (size_t)((wanted->width - 1) * tile->pixel_bytes + self->type.size);
    if (tile->pixel_bytes == self->type.size && !SPIM_BIG_ENDIAN)
        return spim_file_read_rows(
            file, (spim_rows){first, pitch, wanted->into.row_bytes, length, (size_t)wanted->height},
            wanted->into.data, err);

    const int64_t rows = spim_clamp(BAND_BYTES / tile->row_bytes, 1, wanted->height);
    char *band = malloc((size_t)(rows - 1) * pitch + length);
    spim_status status = band ? SPIM_OK : spim_fail_memory(err, "a row");
    for (int64_t y = 0; y < wanted->height && !status; y += rows) {
        const int64_t stop = spim_min(y + rows, wanted->height);
        status = spim_file_read(file, first + (size_t)y * pitch, band,
                                (size_t)(stop - y - 1) * pitch + length, err);
        if (!status) status = copy_rows(self, wanted, band, y, stop, err);
    }
    free(band);
    return status;
}

/* Decodes into `kept`, or without it straight to the rows that are wanted, which are then all. One
 * block serves all steps, since the allocator would hand several back to the system each time. */
static spim_status decode(const reader *self, const spim_file *file, const part *wanted,
                          spim_bytes *kept, spim_error *err)
{
    const spim_tile *tile = wanted->tile;
    const uint64_t bytes = tile->record_bytes;
    spim_extent stored;
    /* Bare rows are not worth the question, which in Python makes all threads queue. */
    SPIM_TRY(spim_interrupt_check(self->input->interrupt, err));
    SPIM_TRY(locate(self, file, tile, &stored, err));
    if (bytes > SPIM_LARGEST_CHUNK || bytes / BEST_RATIO > stored.bytes)
        return spim_fail(err, SPIM_ERR_FORMAT, "it claims %s", spim_bytes_phrase(bytes).text);
    const bool is_in_place = !kept && wanted->into.row_bytes == (size_t)tile->row_bytes;
    const size_t own = (kept || is_in_place ? 1 : 2) * bytes;
    if (kept) *kept = (spim_bytes){malloc(bytes), bytes};
    char *block = malloc(own + stored.bytes);
    spim_decoding job = {
        {NULL, stored.bytes}, {kept ? kept->data : wanted->into.data, bytes}, block};
    spim_status status = block && job.pixels.data ? SPIM_OK : spim_fail_memory(err, "a tile");
    if (!status) {
        job.stored.data = block + own;
        if (own > bytes) job.pixels.data = block + bytes;
        status = spim_file_read(file, stored.offset, job.stored.data, stored.bytes, err);
    }
    if (!status) status = self->ops.decode(self->ops.user, tile, job, err);
    if (!status && own > bytes)
        status = copy_rows(self, wanted, job.pixels.data, 0, wanted->height, err);
    free(block);
    return status;
}

static spim_status read_encoded(reader *self, const spim_file *file, const part *wanted,
                                spim_error *err)
{
    const spim_tile *tile = wanted->tile;
    if ((uint64_t)(wanted->width * wanted->height * self->type.size) == tile->record_bytes &&
        !SPIM_BIG_ENDIAN)
        return decode(self, file, wanted, NULL, err);
    /* A damaged index may list one record with two sizes. */
    const spim_piece_key key = {(uint64_t)tile->file << 32 ^ tile->record_bytes, tile->record};
    spim_lock *lock = &self->decoding[tile->record % DECODING_LOCKS];
    spim_status status = SPIM_OK;
    spim_lock_take(lock);
    spim_piece *piece = spim_cache_find(&self->input->cache, key);
    if (!piece) {
        piece = spim_piece_create();
        status = piece ? decode(self, file, wanted, &piece->bytes, err)
                       : spim_fail_memory(err, "a tile");
        if (!status) spim_cache_keep(&self->input->cache, key, piece);
    }
    spim_lock_give(lock);
    if (!status)
        status = copy_rows(self, wanted, piece->bytes.data + wanted->first, 0, wanted->height, err);
    spim_piece_release(piece);
    return status;
}

static spim_status read_tile(reader *self, const spim_tile *tile, spim_box box, spim_block into,
                             spim_error *err)
{
    spim_box met = box;
    for (int axis = 0; axis < 2; axis++) {
        met.start[axis] = spim_max(box.start[axis], tile->start[axis]);
        met.stop[axis] = spim_min(box.stop[axis], tile->start[axis] + tile->size[axis]);
        if (met.start[axis] >= met.stop[axis]) return SPIM_OK;
    }
    const part wanted = {tile,
                         tile->first +
                             (uint64_t)((met.start[1] - tile->start[1]) * tile->row_bytes +
                                        (met.start[0] - tile->start[0]) * tile->pixel_bytes),
                         spim_box_side(met, 0), spim_box_side(met, 1),
                         spim_block_within(into, box, met.start, (size_t)self->type.size)};
    const char *path = self->paths->items[tile->file];
    spim_file *other = NULL;
    if (tile->file != self->tiles->file) SPIM_TRY(spim_file_open(path, &other, err));
    const spim_file *file = other ? other : self->file;
    const spim_status status = tile->encoding ? read_encoded(self, file, &wanted, err)
                                              : read_bare(self, file, &wanted, err);
    spim_file_close(other);
    if (status != SPIM_ERR_FORMAT) return status;
    return spim_fail_within(
        err, status, "cannot read z %d of channel %d at time point %d, at byte %" PRIu64 " of '%s'",
        tile->z, tile->c, tile->t, tile->record, path);
}

/* The first tile that is not before a plane. */
static const spim_tile *seek(const reader *self, const spim_tile *plane)
{
    int64_t low = 0;
    for (int64_t high = self->count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (spim_plane_order(&self->tiles[middle], plane) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return &self->tiles[low];
}

static bool covers(const spim_tile *tile, spim_box box)
{
    return tile->start[0] <= box.start[0] && tile->start[0] + tile->size[0] >= box.stop[0] &&
           tile->start[1] <= box.start[1] && tile->start[1] + tile->size[1] >= box.stop[1];
}

static spim_status mosaic_read(const spim_source *source, spim_region region, spim_block into,
                               spim_error *err)
{
    reader *self = source->state;
    spim_tile plane = {.t = (int32_t)region.time, .c = (int32_t)region.channel};
    spim_box box = region.box;
    for (; box.start[2] < region.box.stop[2]; box.start[2]++, into.data += into.plane_bytes) {
        box.stop[2] = box.start[2] + 1;
        plane.z = (int32_t)box.start[2];
        const spim_tile *first = seek(self, &plane), *stop = first, *floor = NULL;
        for (; stop < self->tiles + self->count && !spim_plane_order(stop, &plane); stop++)
            if (covers(stop, box)) floor = stop;
        if (!floor) spim_block_clear(into, box, (size_t)self->type.size);
        for (const spim_tile *tile = floor ? floor : first; tile < stop; tile++)
            SPIM_TRY(read_tile(self, tile, box, into, err));
    }
    return SPIM_OK;
}

static void mosaic_close(void *state)
{
    reader *self = state;
    for (int i = 0; i < DECODING_LOCKS; i++) spim_lock_destroy(&self->decoding[i]);
    spim_file_close(self->file);
    free(self);
}

spim_status spim_mosaic_source(const spim_mosaic *mosaic, spim_mosaic_level level,
                               spim_shared_input *input, spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {mosaic_read, mosaic_close};
    const size_t bytes = (size_t)level.count * sizeof(spim_tile);
    reader *self = malloc(sizeof *self + bytes);
    if (!self) return spim_fail_memory(err, "the list of planes");
    *self = (reader){mosaic->type, mosaic->paths, mosaic->ops, input, .count = level.count};
    memcpy(self->tiles, level.tiles, bytes);
    for (int i = 0; i < DECODING_LOCKS; i++) spim_lock_init(&self->decoding[i]);
    SPIM_TRY(spim_source_create(mosaic->info, &ops, self, out, err));

    /* Tiles lie on no grid, so a stack of small planes is best read plane by plane. */
    const spim_tile *model = self->tiles;
    const bool is_by_plane = mosaic->info.shape.z > 1 && (uint64_t)(level.size[0] * level.size[1] *
                                                                    self->type.size) <= SMALL_PLANE;
    for (int axis = model->encoding ? 0 : 1; axis < 2; axis++)
        if (model->encoding || mosaic->paths->count > 1)
            (*out)->chunk[axis] =
                is_by_plane ? level.size[axis] : spim_min(model->size[axis], level.size[axis]);
        else if (model->size[0] < level.size[0])
            (*out)->chunk[axis] = spim_min(ROWS_OF_A_MOSAIC, level.size[axis]);
    return spim_file_open(self->paths->items[model->file], &self->file, err);
}
