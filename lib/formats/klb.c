/* KLB, the Keller lab's block format: a header, where each block ends, and the blocks. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/chunked.h"
#include "formats/common/codec.h"
#include "formats/common/fields.h"

/* The header's lists run x, y, z, c, t. */
enum { RANK = 5, SIZES = 1, STEPS = 21, TYPE = 41, COMPRESSION, BLOCK = 299, HEADER_BYTES = 319 };

typedef struct {
    spim_chunked base;
    spim_file *file;
    spim_bytes ends; /* counted from their own end */
    spim_codecs codecs;
    int64_t size[RANK]; /* as it was written, which a truncated file no longer has */
} klb;

static int64_t item_for(const char *list, int dim)
{
    return (int64_t)spim_u32_at(list + 4 * (size_t)(RANK - 1 - dim));
}

static uint64_t start_of(const klb *self, uint64_t block)
{
    return spim_size_add(HEADER_BYTES + self->ends.size,
                         block ? spim_u64_at(self->ends.data + 8 * (block - 1)) : 0);
}

static spim_status klb_fetch(const spim_chunked *base, const int64_t *index, spim_piece *out,
                             spim_error *err)
{
    const klb *self = (const klb *)base;
    uint64_t block = 0;
    for (int dim = 0; dim < RANK; dim++) {
        const int64_t side = base->chunk[dim];
        block = block * (uint64_t)spim_ceil_div(self->size[dim], side) + (uint64_t)index[dim];
        out->shape[dim] = spim_min(side, self->size[dim] - index[dim] * side);
    }
    const uint64_t start = start_of(self, block);
    spim_status status =
        spim_file_load_part(self->file, start, start_of(self, block + 1) - start, &out->bytes, err);
    if (!status)
        status =
            spim_decode(&self->codecs, 0, spim_chunk_bytes(base, out->shape), &out->bytes, err);
    return spim_chunk_failure(base, spim_key_in("", "%" PRIu64, block).text, status, err);
}

static void klb_close(spim_chunked *base)
{
    klb *self = (klb *)base;
    spim_file_close(self->file);
    free(self->ends.data);
    free(self);
}

/* Shortens the slowest axes to the blocks that are whole. A writer fills in the ends last. */
static spim_status keep_whole_blocks(klb *self, const spim_open_request *request, spim_error *err)
{
    spim_dims *dims = &self->base.dims;
    const spim_axes promised = spim_dims_shape(dims);
    int64_t blocks = (int64_t)self->ends.size / 8, whole = 0;
    for (uint64_t i = 1; whole < blocks && start_of(self, i) > start_of(self, i - 1) &&
                         start_of(self, i) <= self->file->size;
         i++)
        whole++;
    for (int dim = 0; whole < blocks; dim++) {
        if (dims->letters[dim] == 'Y')
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "'%s' is truncated or still being written: it has no whole plane",
                             request->path);
        blocks /= spim_ceil_div(dims->size[dim], self->base.chunk[dim]);
        dims->size[dim] =
            spim_min(dims->size[dim], spim_max(whole / blocks, 1) * self->base.chunk[dim]);
    }
    spim_warn_cut_short(request, promised, spim_dims_shape(dims));
    return SPIM_OK;
}

static spim_status describe(klb *self, char *header, const spim_open_request *request,
                            spim_error *err)
{
    spim_chunked *base = &self->base;
    SPIM_TRY(spim_file_open(request->path, &self->file, err));
    SPIM_TRY(spim_file_read(self->file, 0, header, HEADER_BYTES, err));
    const int type = header[TYPE] & 15, compression = header[COMPRESSION] & 15;
    base->type = (spim_stored_type){"uiff"[type / 4], type < 8 ? 1 << type % 4 : 4 * (type - 7)};
    SPIM_TRY(spim_stored_check(base->type, "unknown", request->path, request->logger, err));
    if (compression > 2)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' has the compression %d, which is not supported; save it with bzip2",
                         request->path, compression);
    if (compression)
        SPIM_TRY(spim_codecs_add(&self->codecs, compression == 1 ? "bzip2" : "zlib", 0,
                                 request->path, err));
    uint64_t table_bytes = 8;
    for (int dim = 0; dim < RANK; dim++) {
        base->dims.size[dim] = self->size[dim] = item_for(header + SIZES, dim);
        base->chunk[dim] = spim_max(spim_min(item_for(header + BLOCK, dim), self->size[dim]), 1);
        table_bytes =
            spim_size_mul(table_bytes, (uint64_t)spim_ceil_div(self->size[dim], base->chunk[dim]));
    }
    SPIM_TRY(spim_chunked_check(base, err));
    SPIM_TRY(spim_file_load_part(self->file, HEADER_BYTES, table_bytes, &self->ends, err));
    return keep_whole_blocks(self, request, err);
}

static spim_status klb_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    klb *self = malloc(sizeof *self);
    if (!self) return spim_fail_memory(err, "a source");
    *self = (klb){{spim_key_in("", "%s", request->path),
                   {RANK, .letters = "TCZYX"},
                   .cache = &request->input->cache,
                   klb_fetch,
                   klb_close}};
    char header[HEADER_BYTES];
    const spim_status status = describe(self, header, request, err);
    if (status) {
        klb_close(&self->base);
        return status;
    }
    /* Steps are in µm and seconds. A writer that knows none puts 1. */
    double steps[RANK];
    for (size_t i = 0; i < RANK; i++)
        steps[i] = spim_as_written(spim_real_at(header + STEPS + 4 * i, 4, false));
    spim_source_info info = {request->path, "klb", .time_interval_s = steps[4] == 1 ? 0 : steps[4]};
    if (steps[0] != 1 || steps[1] != 1 || steps[2] != 1)
        memcpy(info.voxel_size_um, steps, sizeof info.voxel_size_um);
    return spim_chunked_source(info, &self->base, out, err);
}

/* It has no signature but its version. */
static bool klb_probe(const char head[SPIM_PROBE_BYTES])
{
    bool fits =
        *head == 2 && (unsigned char)head[TYPE] <= 9 && (unsigned char)head[COMPRESSION] <= 15;
    for (int dim = 0; dim < RANK; dim++)
        fits &= item_for(head + SIZES, dim) > 0 && item_for(head + SIZES, dim) <= SPIM_MAX_SIDE &&
                item_for(head + BLOCK, dim) > 0 && item_for(head + BLOCK, dim) <= SPIM_MAX_SIDE;
    return fits;
}

const spim_format_row spim_format_klb = {"KLB", klb_probe, .open = klb_open};
