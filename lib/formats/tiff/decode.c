/* From a page's strips or tiles to rows of one sample. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "formats/tiff/file.h"
#include "source/dtype.h"

static spim_status read_plain(const spim_file *file, const spim_tiff_sample *what, spim_box box,
                              spim_block into, spim_error *err)
{
    const spim_tiff_kind *kind = what->kind;
    const spim_tiff_page *page = &what->page;
    size_t size = (size_t)kind->bits / 8;
    spim_rows rows = {.offset =
                          page->plain + (size_t)(box.start[1] * kind->width + box.start[0]) * size,
                      .pitch = (size_t)kind->width * size,
                      .host_pitch = into.row_bytes,
                      .length = (size_t)spim_box_side(box, 0) * size,
                      .count = (size_t)spim_box_side(box, 1)};
    SPIM_TRY(spim_file_read_rows(file, rows, into.data, err));
    for (int64_t y = 0; page->is_swapped && y < spim_box_side(box, 1); y++)
        spim_row_swap_bytes(spim_block_row(into, y, 0), size, spim_box_side(box, 0));
    return SPIM_OK;
}

/* A decoded strip or tile, as far as one sample of it goes. */
typedef struct {
    const unsigned char *first_row;
    int64_t row_bytes; /* negative if the rows run upwards */
    int64_t sample, samples;
    int bits;
} chunk_view;

static uint16_t packed_sample(const unsigned char *row, int64_t index, int bits)
{
    unsigned value = 0;
    for (int64_t bit = index * bits; bit < (index + 1) * bits; bit++)
        value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    return (uint16_t)value;
}

static spim_status copy_samples(const chunk_view *view, spim_stored_type type, int64_t x, int64_t y,
                                int64_t count, char *to, spim_error *err)
{
    const unsigned char *row = view->first_row + y * view->row_bytes;
    int64_t index = x * view->samples + view->sample;
    if (view->bits % 8 == 0)
        return spim_stored_convert(type, (const char *)row + index * type.size,
                                   view->samples * type.size, to, count, err);
    for (int64_t i = 0; i < count; i++, index += view->samples)
        if (view->bits < 8)
            to[i] = (char)packed_sample(row, index, view->bits);
        else
            ((uint16_t *)to)[i] = packed_sample(row, index, view->bits);
    return SPIM_OK;
}

/* libtiff's RGBA reader puts the last row first, and packs red into the lowest byte. */
static bool decode_rgba(spim_tiff_handle *handle, const spim_tiff_storage *storage, uint32_t x,
                        uint32_t y, chunk_view *view)
{
    int64_t rows = storage->chunk_height, row_bytes = 4 * storage->chunk_width;
    if (!storage->tiled) rows = spim_min(rows, storage->kind.height - y);
    *view = (chunk_view){(unsigned char *)handle->chunk + (rows - 1) * row_bytes, -row_bytes,
                         view->sample, 4, 8};
    /* It would turn each strip or tile by itself. */
    TIFFSetField(handle->tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    return storage->tiled ? TIFFReadRGBATileExt(handle->tiff, x, y, handle->chunk, true)
                          : TIFFReadRGBAStripExt(handle->tiff, y, handle->chunk, true);
}

static bool decode_chunk(spim_tiff_handle *handle, const spim_tiff_storage *storage, uint32_t x,
                         uint32_t y, int64_t sample, chunk_view *view)
{
    TIFF *tiff = handle->tiff;
    *view =
        (chunk_view){handle->chunk, storage->tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff),
                     sample, storage->kind.samples, storage->kind.bits};
    const uint16_t plane = storage->planar ? (uint16_t)sample : 0;
    const uint32_t index =
        storage->tiled ? TIFFComputeTile(tiff, x, y, 0, plane) : TIFFComputeStrip(tiff, y, plane);
    if (storage->planar && !storage->via_rgba) {
        view->sample = 0;
        view->samples = 1;
    }
    if (spim_tiff_is_sparse(tiff, index)) {
        memset(handle->chunk, 0, handle->chunk_bytes);
        *view = (chunk_view){handle->chunk, .samples = 1, .bits = storage->kind.bits};
        return true;
    }
    if (storage->via_rgba) return decode_rgba(handle, storage, x, y, view);

    const tmsize_t room = (tmsize_t)handle->chunk_bytes,
                   got = (storage->tiled ? TIFFReadEncodedTile
                                         : TIFFReadEncodedStrip)(tiff, index, handle->chunk, room);
    return got >= view->row_bytes * spim_min(storage->chunk_height, storage->kind.height - y);
}

static spim_status make_room(spim_tiff_handle *handle, const spim_tiff_storage *storage,
                             spim_error *err)
{
    const size_t bytes = spim_tiff_chunk_bytes(handle->tiff, storage);
    if (bytes <= handle->chunk_bytes) return SPIM_OK;
    free(handle->chunk);
    handle->chunk = malloc(bytes);
    handle->chunk_bytes = handle->chunk ? bytes : 0;
    return handle->chunk ? SPIM_OK : spim_fail_memory(err, "a TIFF strip");
}

static spim_status decode_chunks(spim_tiff_handle *handle, int64_t page, int64_t sample,
                                 spim_box box, spim_block into, spim_error *err)
{
    spim_tiff_storage storage = spim_tiff_storage_of(handle->tiff);
    SPIM_TRY(make_room(handle, &storage, err));
    const spim_stored_type type = spim_tiff_type(storage.kind);
    int64_t size = (int64_t)spim_dtype_size(spim_stored_dtype(type));
    int64_t width = storage.chunk_width, height = storage.chunk_height;

    for (int64_t top = box.start[1] / height * height; top < box.stop[1]; top += height)
        for (int64_t left = box.start[0] / width * width; left < box.stop[0]; left += width) {
            chunk_view view;
            if (!decode_chunk(handle, &storage, (uint32_t)left, (uint32_t)top, sample, &view)) {
                char part[96];
                spim_format(part, sizeof part, "row %" PRId64 " of page %" PRId64, top, page);
                return spim_tiff_fail(handle, part, err);
            }
            int64_t x = spim_max(left, box.start[0]),
                    count = spim_min(left + width, box.stop[0]) - x;
            for (int64_t y = spim_max(top, box.start[1]); y < spim_min(top + height, box.stop[1]);
                 y++)
                if (copy_samples(
                        &view, type, x - left, y - top, count,
                        spim_block_row(into, y - box.start[1], 0) + (x - box.start[0]) * size, err))
                    return spim_fail_within(err, SPIM_ERR_FORMAT, "cannot read '%s'",
                                            handle->file->path);
        }
    return SPIM_OK;
}

static spim_status decode_with(spim_tiff_lease *lease, const spim_tiff_sample *what, spim_box box,
                               spim_block into, spim_error *err)
{
    const spim_tiff_page *page = &what->page;
    const spim_tiff_file *tiff = what->file;
    if (page->plain && (page->directory || tiff->compression == COMPRESSION_NONE))
        return read_plain(lease->file, what, box, into, err);
    if (!page->directory) {
        const spim_tiff_strip strip = {page->plain,
                                       (uint64_t)what->kind->width,
                                       (uint64_t)what->kind->height,
                                       (uint64_t)what->kind->bits,
                                       tiff->compression,
                                       tiff->predictor};
        spim_tiff_handle *handle;
        SPIM_TRY(spim_tiff_open_strip(lease->file, &strip, &handle, err));
        spim_status status = decode_chunks(handle, what->number, 0, box, into, err);
        spim_tiff_close(handle);
        return status;
    }
    SPIM_TRY(spim_tiff_visit(lease, page->directory, err));
    const spim_tiff_kind now = spim_tiff_storage_of(lease->handle->tiff).kind;
    if (!spim_tiff_same_kind(&now, what->kind))
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' has changed since it was opened", tiff->path);
    return decode_chunks(lease->handle, what->number, what->sample, box, into, err);
}

spim_status spim_tiff_decode(const spim_tiff_sample *what, spim_box box, spim_block into,
                             spim_error *err)
{
    spim_tiff_lease lease;
    spim_status status = spim_tiff_borrow(what->file, &lease, err);
    if (!status) status = decode_with(&lease, what, box, into, err);
    spim_tiff_give_back(&lease);
    return status;
}
