#include "formats/common/chunked.h"

#include <stdlib.h>

#include "source/tiling.h"

/* A box of this size leaves memory for few readers, so it brings its own threads. */
#define LARGE_BOX (24 * SPIM_MIB)
#define LARGEST_GRID_CELL (128 * SPIM_MIB)

void spim_chunked_close(spim_chunked *array)
{
    if (array) array->close(array);
}

uint64_t spim_chunk_bytes(const spim_chunked *array, const int64_t *shape)
{
    uint64_t bytes = (uint64_t)array->type.size;
    for (int dim = 0; dim < array->dims.rank; dim++)
        bytes = spim_size_mul(bytes, (uint64_t)shape[dim]);
    return bytes;
}

spim_status spim_chunked_check(spim_chunked *array, spim_error *err)
{
    for (int dim = 0; dim < array->dims.rank; dim++) array->order[dim] = dim;
    uint64_t bytes = spim_chunk_bytes(array, array->chunk);
    if (bytes > 0 && bytes <= SPIM_LARGEST_CHUNK) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' claims chunks of %s; a chunk may have up to %s, so save it with smaller "
                     "ones",
                     array->name.text, spim_bytes_phrase(bytes).text,
                     spim_bytes_phrase(SPIM_LARGEST_CHUNK).text);
}

spim_status spim_chunk_failure(const spim_chunked *array, const char *key, spim_status status,
                               spim_error *err)
{
    if (status != SPIM_ERR_FORMAT) return status;
    return spim_fail_within(err, status, "the chunk '%s' of '%s' is damaged", key,
                            array->name.text);
}

typedef struct {
    const spim_chunked *array;
    spim_region region;
    spim_block into;
    spim_tiling chunks;
    uint64_t owner;
} reading;

/* The part of the region that one chunk holds, by the array's dimensions. */
typedef struct {
    int64_t index[SPIM_MAX_RANK], start[SPIM_MAX_RANK], stop[SPIM_MAX_RANK]; /* within the chunk */
    uint64_t number;
    bool is_whole_chunk;
} chunk_part;

static chunk_part part_at(const reading *self, spim_box box)
{
    const spim_dims *dims = &self->array->dims;
    chunk_part part = {.is_whole_chunk = true};
    for (int dim = 0; dim < dims->rank; dim++) {
        char letter = dims->letters[dim];
        int64_t side = self->array->chunk[dim], count = 1;
        int64_t first =
            letter == 'T' ? self->region.time : (letter == 'C' ? self->region.channel : 0);
        if (spim_dims_find(dims, letter) != dim) {
            first = 0;
        } else if (letter >= 'X' && letter <= 'Z') {
            first = box.start[letter - 'X'];
            count = spim_box_side(box, letter - 'X');
        }
        part.index[dim] = first / side;
        part.start[dim] = first % side;
        part.stop[dim] = part.start[dim] + count;
        part.is_whole_chunk &=
            !part.start[dim] && (count == side || first + count == dims->size[dim]);
        part.number = part.number * (uint64_t)spim_ceil_div(dims->size[dim], side) +
                      (uint64_t)part.index[dim];
    }
    return part;
}

static spim_status find_chunk(const reading *self, const chunk_part *part, spim_piece **out,
                              spim_error *err)
{
    const spim_chunked *array = self->array;
    const spim_piece_key key = {self->owner, part->number};
    *out = spim_cache_find(array->cache, key);
    if (*out) return SPIM_OK;
    *out = spim_piece_create();
    if (!*out) return spim_fail_memory(err, "a chunk");
    memcpy((*out)->shape, array->chunk, sizeof array->chunk);
    SPIM_TRY(array->fetch(array, part->index, *out, err));
    if (!part->is_whole_chunk) spim_cache_keep(array->cache, key, *out);
    return SPIM_OK;
}

static spim_status copy_out(const reading *self, spim_box box, const chunk_part *part,
                            const spim_piece *chunk, spim_error *err)
{
    const spim_chunked *array = self->array;
    const char *first = chunk->bytes.data ? chunk->bytes.data : array->fill;
    int64_t strides[SPIM_MAX_RANK] = {0}, stride = array->type.size;
    for (int rank = array->dims.rank - 1; rank >= 0 && chunk->bytes.data; rank--) {
        int dim = array->order[rank];
        if (part->stop[dim] > chunk->shape[dim])
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "a chunk is smaller than its place in the array");
        strides[dim] = stride;
        first += part->start[dim] * stride;
        stride *= chunk->shape[dim];
    }
    int64_t step[3];
    for (int axis = 0; axis < 3; axis++)
        step[axis] = spim_dims_pick(&array->dims, strides, (char)('X' + axis), 0);
    const size_t size = spim_dtype_size(spim_stored_dtype(array->type));
    const spim_block into = spim_block_within(self->into, self->region.box, box.start, size);
    const int64_t width = spim_box_side(box, 0);
    for (int64_t z = 0; z < spim_box_side(box, 2); z++)
        for (int64_t y = 0; y < spim_box_side(box, 1); y++)
            if (!chunk->bytes.data && (y || z))
                memcpy(spim_block_row(into, y, z), into.data, (size_t)width * size);
            else
                SPIM_TRY(spim_stored_convert(array->type, first + z * step[2] + y * step[1],
                                             step[0], spim_block_row(into, y, z), width, err));
    return SPIM_OK;
}

static spim_status read_chunk(void *user, int64_t index, void *scratch, spim_error *err)
{
    (void)scratch;
    const reading *self = user;
    const spim_box box = spim_tiling_at(&self->chunks, index);
    const chunk_part part = part_at(self, box);
    spim_piece *chunk;
    spim_status status = find_chunk(self, &part, &chunk, err);
    if (!status && copy_out(self, box, &part, chunk, err))
        status = spim_fail_within(err, SPIM_ERR_FORMAT, "cannot read '%s'", self->array->name.text);
    spim_piece_release(chunk);
    return status;
}

static void grid_of(const spim_chunked *array, int64_t sides[3])
{
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = spim_dims_pick(&array->dims, array->chunk, (char)('X' + axis), 1);
}

spim_status spim_chunked_read(const spim_chunked *array, spim_region region, spim_block into,
                              spim_error *err)
{
    int64_t sides[3];
    grid_of(array, sides);
    reading self = {array, region, into, spim_tiling_of(region.box, sides),
                    spim_hash(0, array->name.text, strlen(array->name.text))};
    for (int axis = 0; axis < 3; axis++) sides[axis] = spim_box_side(region.box, axis);
    if (spim_size_product(sides) * (uint64_t)array->type.size >= LARGE_BOX)
        return spim_loop_run(&(spim_loop){self.chunks.count, 0, read_chunk, &self},
                             (spim_progress){0}, err);
    for (int64_t i = 0; i < self.chunks.count; i++) SPIM_TRY(read_chunk(&self, i, NULL, err));
    return SPIM_OK;
}

void spim_chunked_suit(const spim_chunked *array, spim_source *source)
{
    int64_t *sides = source->chunk;
    grid_of(array, sides);
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = spim_min(sides[axis], spim_source_box(source).stop[axis]);
    for (int axis = 2; axis >= 0; axis--)
        while (sides[axis] > 1 &&
               spim_size_product(sides) * (uint64_t)array->type.size > LARGEST_GRID_CELL)
            sides[axis] = spim_ceil_div(sides[axis], 2);
}

static spim_status read_source(const spim_source *source, spim_region region, spim_block into,
                               spim_error *err)
{
    return spim_chunked_read(source->state, region, into, err);
}

static void close_source(void *array)
{
    spim_chunked_close(array);
}

spim_status spim_chunked_source(spim_source_info info, spim_chunked *array, spim_source **out,
                                spim_error *err)
{
    static const spim_source_ops ops = {read_source, close_source};
    info.shape = spim_dims_shape(&array->dims);
    info.dtype = spim_stored_dtype(array->type);
    SPIM_TRY(spim_source_create(info, &ops, array, out, err));
    spim_chunked_suit(array, *out);
    return SPIM_OK;
}
