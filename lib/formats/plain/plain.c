#include "formats/plain/plain.h"

#include <inttypes.h>
#include <stdlib.h>

#include "source/dtype.h"
#include "source/tiling.h"

enum { SPAN_BYTES = 1 << 20, WORTH_A_CALL = 4096, CHUNK_SIDE = 256 };

typedef struct {
    spim_file *file;
    spim_gzip *gzip;
    uint64_t offset;
    spim_stored_type type;
    int64_t stride[3], time_stride, channel_stride; /* bytes */
    int order[3];                                   /* the axes, fastest first */
    double slope, intercept;
    spim_dtype dtype;
    int64_t offset_count;
    uint64_t channel_offsets[];
} plain;

static spim_status read_bytes(const plain *self, uint64_t offset, char *into, size_t bytes,
                              spim_error *err)
{
    return self->gzip ? spim_gzip_read(self->gzip, offset, into, bytes, err)
                      : spim_file_read(self->file, offset, into, bytes, err);
}

static spim_status read_rows(const plain *self, uint64_t first, spim_box box, spim_block into,
                             spim_error *err)
{
    const size_t size = (size_t)self->type.size;
    const int64_t width = spim_box_side(box, 0), height = spim_box_side(box, 1);
    for (int64_t z = 0; z < spim_box_side(box, 2); z++) {
        const spim_rows rows = {first + (size_t)(z * self->stride[2]), (size_t)self->stride[1],
                                into.row_bytes, (size_t)width * size, (size_t)height};
        SPIM_TRY(spim_file_read_rows(self->file, rows, spim_block_row(into, 0, z), err));
        for (int64_t y = 0; self->type.big_endian != SPIM_BIG_ENDIAN && y < height; y++)
            spim_row_swap_bytes(spim_block_row(into, y, z), size, width);
    }
    return SPIM_OK;
}

/* The sides of a part that is fetched in one read: whole runs of the faster axes, for as long as
 * they fit and little lies between them. */
static void choose_part(const plain *self, spim_box box, int64_t part[3])
{
    int64_t span = self->type.size;
    for (int rank = 0; rank < 3; rank++) {
        const int axis = self->order[rank];
        const int64_t stride = spim_max(self->stride[axis], 1);
        part[axis] = stride > 2 * span + WORTH_A_CALL
                         ? 1
                         : spim_min(spim_box_side(box, axis), 1 + (SPAN_BYTES - span) / stride);
        span += (part[axis] - 1) * stride;
    }
}

static uint64_t offset_of(const plain *self, spim_region region, const int64_t voxel[3])
{
    int64_t offset = region.time * self->time_stride + region.channel * self->channel_stride;
    for (int axis = 0; axis < 3; axis++) offset += voxel[axis] * self->stride[axis];
    return self->offset + (uint64_t)offset +
           (self->offset_count ? self->channel_offsets[region.channel] : 0);
}

static spim_status convert_row(const plain *self, const char *from, char *row, int64_t count,
                               spim_error *err)
{
    enum { RUN = 512 };
    if (self->slope == 0)
        return spim_stored_convert(self->type, from, self->stride[0], row, count, err);
    double stored[RUN], values[RUN];
    for (int64_t x = 0; x < count; x += RUN) {
        const int64_t run = spim_min(RUN, count - x);
        SPIM_TRY(spim_stored_convert(self->type, from + x * self->stride[0], self->stride[0],
                                     stored, run, err));
        spim_row_to_double(spim_stored_dtype(self->type), stored, values, run);
        for (int64_t i = 0; i < run; i++) values[i] = values[i] * self->slope + self->intercept;
        if (self->dtype == SPIM_DTYPE_FLOAT32)
            spim_row_to_float(SPIM_DTYPE_FLOAT64, values, (float *)row + x, run);
        else
            memcpy((double *)row + x, values, (size_t)run * sizeof *values);
    }
    return SPIM_OK;
}

static spim_status read_part(const plain *self, spim_region part, char *span, spim_block into,
                             spim_error *err)
{
    const int64_t *stop = part.box.stop, last[3] = {stop[0] - 1, stop[1] - 1, stop[2] - 1};
    const uint64_t first = offset_of(self, part, part.box.start);
    SPIM_TRY(read_bytes(self, first, span,
                        offset_of(self, part, last) - first + (size_t)self->type.size, err));
    for (int64_t z = 0; z < spim_box_side(part.box, 2); z++)
        for (int64_t y = 0; y < spim_box_side(part.box, 1); y++)
            if (convert_row(self, span + z * self->stride[2] + y * self->stride[1],
                            spim_block_row(into, y, z), spim_box_side(part.box, 0), err))
                return spim_fail_within(err, SPIM_ERR_FORMAT, "cannot read '%s'", self->file->path);
    return SPIM_OK;
}

static spim_status plain_read(const spim_source *source, spim_region region, spim_block into,
                              spim_error *err)
{
    const plain *self = source->state;
    const size_t size = spim_dtype_size(source->info.dtype);
    if (!self->gzip && self->slope == 0 && self->stride[0] == self->type.size &&
        size == (size_t)self->type.size)
        return read_rows(self, offset_of(self, region, region.box.start), region.box, into, err);

    int64_t sides[3];
    choose_part(self, region.box, sides);
    spim_box local = {0};
    for (int axis = 0; axis < 3; axis++) local.stop[axis] = spim_box_side(region.box, axis);
    const spim_tiling parts = spim_tiling_of(local, sides);
    char *span = malloc(SPAN_BYTES);
    spim_status status = span ? SPIM_OK : spim_fail_memory(err, "a row");
    for (int64_t i = 0; i < parts.count && !status; i++) {
        spim_region part = {region.time, region.channel, spim_tiling_at(&parts, i)};
        const spim_block to = spim_block_within(into, local, part.box.start, size);
        for (int axis = 0; axis < 3; axis++) {
            part.box.start[axis] += region.box.start[axis];
            part.box.stop[axis] += region.box.start[axis];
        }
        status = read_part(self, part, span, to, err);
    }
    free(span);
    return status;
}

static void plain_close(void *state)
{
    plain *self = state;
    spim_gzip_close(self->gzip);
    spim_file_close(self->file);
    free(self);
}

static void lay_out(const spim_plain_array *array, int64_t strides[SPIM_MAX_RANK])
{
    uint64_t bytes = (uint64_t)array->type.size;
    for (int i = 0; i < array->dims.rank; i++) {
        const int dim = array->first_is_fastest ? i : array->dims.rank - 1 - i;
        strides[dim] =
            array->strides ? array->strides[dim] : (int64_t)spim_size_min(bytes, INT64_MAX);
        bytes = spim_size_mul(bytes, (uint64_t)array->dims.size[dim]);
    }
}

/* The bytes from the start to the end of the part that its `count` fastest dimensions span. */
static uint64_t extent_of(const spim_plain_array *array, const int64_t *strides, int count)
{
    uint64_t bytes = 0;
    for (int64_t c = 0; array->channel_offsets && c < spim_dims_shape(&array->dims).c; c++)
        if (array->channel_offsets[c] > bytes) bytes = array->channel_offsets[c];
    bytes += (uint64_t)array->type.size;
    for (int i = 0; i < count; i++) {
        const int dim = array->first_is_fastest ? i : array->dims.rank - 1 - i;
        if (!array->dims.size[dim]) return 0;
        bytes = spim_size_add(
            bytes, spim_size_mul((uint64_t)strides[dim], (uint64_t)array->dims.size[dim] - 1));
    }
    return bytes;
}

/* Shortens the slowest axes to what `held` bytes give whole; a plane is never cut. */
static bool keep_whole_part(const spim_plain_array *array, const int64_t *strides, uint64_t held,
                            spim_dims *dims)
{
    for (int i = 0; i < dims->rank; i++) {
        const int dim = array->first_is_fastest ? dims->rank - 1 - i : i;
        const uint64_t each = extent_of(array, strides, dims->rank - 1 - i),
                       whole = held < each
                                   ? 0
                                   : 1 + (held - each) / (uint64_t)spim_max(strides[dim], 1);
        if (whole >= (uint64_t)dims->size[dim]) return true;
        if (strchr("XY", dims->letters[dim])) return false;
        dims->size[dim] = (int64_t)(whole ? whole : 1);
        if (whole) return true;
    }
    return false;
}

static spim_status open_data(plain *self, const spim_plain_array *array,
                             const spim_open_request *request, spim_axes *shape, spim_error *err)
{
    int64_t strides[SPIM_MAX_RANK];
    lay_out(array, strides);
    const uint64_t promised = extent_of(array, strides, array->dims.rank);
    SPIM_TRY(spim_file_open(array->path, &self->file, err));
    SPIM_TRY(spim_names_add(&request->input->container.files, array->path, err));
    uint64_t end = array->is_gzip ? spim_size_add(promised, array->skipped) : self->file->size;
    if (array->is_gzip)
        SPIM_TRY(spim_gzip_open(self->file, array->offset, request->input, &end, &self->gzip, err));
    if (array->end) end = spim_size_min(end, array->end);
    self->offset = array->is_gzip ? array->skipped : array->offset;
    const uint64_t held = end - spim_size_min(end, self->offset);

    spim_dims dims = array->dims;
    if (!keep_whole_part(array, strides, held, &dims))
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "'%s' is truncated or wrongly described: it should hold %s of voxels, but has "
            "%s, and no whole plane",
            array->path, spim_bytes_phrase(promised).text, spim_bytes_phrase(held).text);
    *shape = spim_dims_shape(&dims);
    spim_warn_cut_short(request, spim_dims_shape(&array->dims), *shape);

    self->type = array->type;
    self->time_stride = spim_dims_pick(&dims, strides, 'T', 0);
    self->channel_stride = spim_dims_pick(&dims, strides, 'C', 0);
    for (int axis = 0; axis < 3; axis++) {
        self->stride[axis] = spim_dims_pick(&dims, strides, (char)('X' + axis), (int64_t)held);
        int rank = axis;
        for (; rank && self->stride[self->order[rank - 1]] > self->stride[axis]; rank--)
            self->order[rank] = self->order[rank - 1];
        self->order[rank] = axis;
    }
    return SPIM_OK;
}

spim_status spim_plain_source(spim_source_info info, const spim_plain_array *array,
                              const spim_open_request *request, spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {plain_read, plain_close};
    const int64_t offset_count = array->channel_offsets ? spim_dims_shape(&array->dims).c : 0;
    plain *self = malloc(sizeof *self + (size_t)offset_count * sizeof(uint64_t));
    if (!self) return spim_fail_memory(err, "a source");
    *self = (plain){
        .slope = array->slope, array->intercept, spim_stored_dtype(array->type), offset_count};
    for (int64_t c = 0; c < offset_count; c++) self->channel_offsets[c] = array->channel_offsets[c];
    if (self->slope != 0 && self->dtype != SPIM_DTYPE_FLOAT32)
        self->dtype = array->type.size <= 2 ? SPIM_DTYPE_FLOAT32 : SPIM_DTYPE_FLOAT64;
    spim_status status = open_data(self, array, request, &info.shape, err);
    if (status) {
        plain_close(self);
        return status;
    }
    info.name = request->path;
    info.dtype = self->dtype;
    SPIM_TRY(spim_source_create(info, &ops, self, out, err));
    /* Boxes should be long where the file is fast. A stream is best read in its own order. */
    const spim_box whole = spim_source_box(*out);
    for (int rank = 0; rank < 2 && self->order[rank] != rank; rank++)
        if (self->order[rank])
            (*out)->chunk[self->order[rank]] =
                spim_min(whole.stop[self->order[rank]], CHUNK_SIDE >> 5 * rank);
    if (self->gzip && self->order[2] == 2) memcpy((*out)->chunk, whole.stop, 2 * sizeof(int64_t));
    return SPIM_OK;
}
