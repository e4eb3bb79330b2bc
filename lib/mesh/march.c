#include "mesh/march.h"

#include <float.h>
#include <stdlib.h>

#include "base/growing.h"
#include "source/boxes.h"
#include "source/dtype.h"

enum { ROW = SPIM_MARCH_WIDTH + 1, SIDE = SPIM_MARCH_SIDE + 1, MOST_RECALLED = 16 };
#define LARGEST_LABEL 4294967295.0

/* Samples of the box, from `first` to `last`. */
typedef struct {
    double label;
    int first[3], last[3];
} extent;

/* Samples are counted from the box's first. */
typedef struct {
    const spim_marcher *marcher;
    int last[3];
    double places[3][ROW];        /* in the source's voxels */
    size_t offsets[3][ROW];       /* of their voxels in the block, in bytes */
    uint64_t on_face[3];          /* a bit for each sample that is outside for lying on a face */
    spim_padding padding, hidden; /* as far as they meet the box */

    /* Of the surface in hand: */
    extent part;
    double low, high; /* the values that are inside */
    uint64_t inside[SIDE][SIDE];
    uint64_t crossed[SIDE][SIDE][3]; /* the edges that begin at a row's samples, along each axis */
    uint32_t starts[SIDE][SIDE][3];  /* their first vertex */
} box;

const size_t spim_march_scratch_bytes = sizeof(box);

static int64_t voxel_of(const spim_solid *solid, int axis, int64_t sample)
{
    const spim_box *whole = &solid->region.box;
    return spim_clamp(whole->start[axis] + sample - SPIM_MARCH_MARGIN, whole->start[axis],
                      whole->stop[axis] - 1);
}

spim_box spim_march_voxels(const spim_solid *solid, spim_box cubes)
{
    for (int axis = 0; axis < 3; axis++) {
        cubes.start[axis] = voxel_of(solid, axis, cubes.start[axis]);
        cubes.stop[axis] = voxel_of(solid, axis, cubes.stop[axis]) + 1;
    }
    return cubes;
}

static void lay_out(box *self, spim_box cubes)
{
    const spim_marcher *marcher = self->marcher;
    const spim_solid *solid = marcher->solid;
    const size_t pitches[3] = {spim_dtype_size(solid->source->info.dtype),
                               marcher->voxels.row_bytes, marcher->voxels.plane_bytes};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t side = spim_box_side(solid->region.box, axis);
        self->last[axis] = (int)spim_box_side(cubes, axis);
        self->on_face[axis] = 0;
        for (int i = 0; i <= self->last[axis]; i++) {
            const int64_t sample = cubes.start[axis] + i, voxel = voxel_of(solid, axis, sample);
            const int64_t below = SPIM_MARCH_MARGIN - sample,
                          above = sample - side - SPIM_MARCH_MARGIN + 1;
            const double out =
                spim_max(below, above) == SPIM_MARCH_MARGIN ? 0.5 : 0.5 - marcher->gap;
            self->places[axis][i] = (double)voxel + 0.5 + out * ((above > 0) - (below > 0));
            self->offsets[axis][i] = (size_t)(voxel - marcher->loaded.start[axis]) * pitches[axis];
            self->on_face[axis] |= (uint64_t)(out == 0.5) << i;
        }
    }
}

static const char *voxel_at(const box *self, int x, int y, int z)
{
    return self->marcher->voxels.data + self->offsets[0][x] + self->offsets[1][y] +
           self->offsets[2][z];
}

/* Fills values[first] to values[last]. At a face, three samples have the same voxel. */
static void read_row(const box *self, int first, int last, int y, int z, double values[ROW])
{
    const size_t *offsets = self->offsets[0];
    int from = first, to = last;
    while (from < to && offsets[from] == offsets[from + 1]) from++;
    while (from < to && offsets[to] == offsets[to - 1]) to--;
    spim_row_to_double(self->marcher->solid->source->info.dtype, voxel_at(self, from, y, z),
                       values + from, to - from + 1);
    for (int x = first; x < from; x++) values[x] = values[from];
    for (int x = to + 1; x <= last; x++) values[x] = values[to];
}

/* A box's rows are short and far apart, so the processor does not foresee them. */
static void expect_row(const box *self, int y, int z)
{
    const char *start = voxel_at(self, 0, y, z), *end = voxel_at(self, self->last[0], y, z);
    for (; start < end; start += 64) __builtin_prefetch(start);
    __builtin_prefetch(end);
}

/* ---- Samples ---- */

/* A bit for each value from `low` to `high`. */
SPIM_WIDE_LOOP static uint64_t bits_within(const double *values, int first, int last, double low,
                                           double high)
{
    uint64_t bits = 0;
    for (uint64_t x = (uint64_t)first; x < (uint64_t)last + 1; x++)
        bits |= (uint64_t)((values[x] >= low) & (values[x] <= high)) << x;
    return bits;
}

static uint64_t bits_in_pads(const box *self, const spim_padding *pads, int y, int z)
{
    uint64_t bits = 0;
    for (int64_t i = 0; i < pads->count; i++) {
        double low = -INFINITY, high = INFINITY;
        for (int side = 0; side < pads->pads[i].side_count; side++) {
            const double *normal = pads->pads[i].sides[side].normal.at;
            const double room = pads->pads[i].sides[side].offset - normal[1] * self->places[1][y] -
                                normal[2] * self->places[2][z];
            if (normal[0] > 0) high = fmin(high, room / normal[0]);
            if (normal[0] < 0) low = fmax(low, room / normal[0]);
            if (normal[0] == 0 && room < 0) high = -INFINITY;
        }
        bits |= bits_within(self->places[0], self->part.first[0], self->part.last[0], low, high);
    }
    return bits;
}

static void classify(box *self)
{
    const int *first = self->part.first, *last = self->part.last;
    for (int z = first[2]; z <= last[2]; z++)
        for (int y = first[1]; y <= last[1]; y++) {
            uint64_t bits = 0;
            if (self->part.label == 0 && z < last[2]) expect_row(self, y, z + 1);
            if (!((self->on_face[1] >> y | self->on_face[2] >> z) & 1)) {
                double values[ROW];
                read_row(self, first[0], last[0], y, z, values);
                bits = bits_within(values, first[0], last[0], self->low, self->high);
            }
            if (bits)
                bits &= ~(self->on_face[0] | bits_in_pads(self, &self->padding, y, z) |
                          bits_in_pads(self, &self->hidden, y, z));
            self->inside[z][y] = bits;
        }
}

/* The samples of a row that have a next one. */
static uint64_t cube_bits(const extent *part)
{
    return ((uint64_t)1 << part->last[0]) - ((uint64_t)1 << part->first[0]);
}

/* Returns how many there are. */
SPIM_WIDE_LOOP static uint32_t find_crossings(box *self)
{
    const int *first = self->part.first, *last = self->part.last;
    uint32_t count = 0;
    for (int z = first[2]; z <= last[2]; z++)
        for (int y = first[1]; y <= last[1]; y++) {
            const uint64_t row = self->inside[z][y];
            uint64_t *crossed = self->crossed[z][y];
            crossed[0] = (row ^ row >> 1) & cube_bits(&self->part);
            crossed[1] = y < last[1] ? row ^ self->inside[z][y + 1] : 0;
            crossed[2] = z < last[2] ? row ^ self->inside[z + 1][y] : 0;
            for (int axis = 0; axis < 3; axis++) {
                self->starts[z][y][axis] = count;
                count += (uint32_t)__builtin_popcountll(crossed[axis]);
            }
        }
    return count;
}

/* ---- Vertices ---- */

static spim_vec place_of(const box *self, const int at[3])
{
    return (spim_vec){{self->places[0][at[0]], self->places[1][at[1]], self->places[2][at[2]]}};
}

/* The share of the way at which it enters a pad that it ends in; infinite if there is none. */
static double entry_into(const spim_padding *pads, spim_vec from, spim_vec to)
{
    double least = INFINITY;
    for (int64_t i = 0; i < pads->count; i++) {
        double entry = 0;
        for (int side = 0; side < pads->pads[i].side_count; side++) {
            const spim_half_space *half = &pads->pads[i].sides[side];
            const double before = spim_vec_dot(half->normal, from) - half->offset,
                         after = spim_vec_dot(half->normal, to) - half->offset;
            if (after > 0) entry = INFINITY;
            if (after <= 0 && before > 0) entry = fmax(entry, before / (before - after));
        }
        least = fmin(least, entry);
    }
    return least;
}

static double value_at(const box *self, const int at[3])
{
    double value;
    spim_row_to_double(self->marcher->solid->source->info.dtype,
                       voxel_at(self, at[0], at[1], at[2]), &value, 1);
    return value;
}

/* Of the way from a sample inside to its neighbour outside. A label, or data beside a gap, ends
 * with its voxel. */
static double share_inside(const box *self, const int in[3], const int out[3], int axis)
{
    const double gap = self->marcher->gap;
    if (self->on_face[axis] >> out[axis] & 1) return 1;
    double share = INFINITY;
    if (self->padding.count)
        share = entry_into(&self->padding, place_of(self, in), place_of(self, out));
    if (share > 1) {
        const double value = value_at(self, out);
        if (self->part.label == 0 && value < self->low && value >= -DBL_MAX) {
            const double own = value_at(self, in);
            share = (own - self->low) / (own - value);
        } else if (!(value >= self->low && value <= self->high)) {
            share = 0.5 - gap;
        }
    }
    if (self->hidden.count)
        share = fmin(share, entry_into(&self->hidden, place_of(self, in), place_of(self, out)));
    return share < 1 - gap ? (share > gap ? share : gap) : 1 - gap;
}

static void place_vertex(const box *self, const int at[3], int axis, spim_piece *piece)
{
    int next[3] = {at[0], at[1], at[2]};
    next[axis]++;
    const double share = self->inside[at[2]][at[1]] >> at[0] & 1
                             ? share_inside(self, at, next, axis)
                             : 1 - share_inside(self, next, at, axis);
    const double step = share * (self->places[axis][next[axis]] - self->places[axis][at[axis]]);
    const spim_affine *map = &self->marcher->solid->world_from_voxel;
    spim_vec point = spim_vec_move(map->shift, step, map->column[axis]);
    uint32_t walls = 0;
    for (int i = 0; i < 3; i++) {
        point = spim_vec_move(point, self->places[i][at[i]], map->column[i]);
        if (i != axis && (!at[i] || at[i] == self->last[i])) walls |= spim_wall_bit(i, at[i]);
    }
    spim_vertex *vertex = &piece->vertices[piece->vertex_count++];
    vertex->piece = walls;
    for (int i = 0; i < 3; i++) {
        const float own = vertex->at[i] = (float)point.at[i];
        piece->low[i] = own < piece->low[i] ? own : piece->low[i];
        piece->high[i] = own > piece->high[i] ? own : piece->high[i];
    }
}

static void place_vertices(const box *self, spim_piece *piece)
{
    const int *first = self->part.first, *last = self->part.last;
    for (int z = first[2]; z <= last[2]; z++)
        for (int y = first[1]; y <= last[1]; y++)
            for (int axis = 0; axis < 3; axis++)
                for (uint64_t bits = self->crossed[z][y][axis]; bits; bits &= bits - 1)
                    place_vertex(self, (const int[]){__builtin_ctzll(bits), y, z}, axis, piece);
}

/* ---- Triangles ---- */

/* Returns where they end. */
static inline uint32_t *fill_cube(const box *self, int x, int y, int z, uint32_t *corners)
{
    uint64_t inside = 0;
    for (int row = 0; row < 4; row++)
        inside |= (self->inside[z + row / 2][y + row % 2] >> x & 3) << 2 * row;
    const spim_cube_case *own = &self->marcher->cases[inside];
    uint32_t vertices[SPIM_CUBE_EDGES];
    for (int i = 0; i < own->edge_count; i++) {
        const spim_cube_edge edge = own->edges[i];
        const int row = y + (edge.corner >> 1 & 1), plane = z + (edge.corner >> 2);
        const uint64_t before = ((uint64_t)1 << (x + (edge.corner & 1))) - 1;
        vertices[i] = self->starts[plane][row][edge.axis] +
                      (uint32_t)__builtin_popcountll(self->crossed[plane][row][edge.axis] & before);
    }
    for (int i = 0; i < own->triangle_count; i++)
        for (int corner = 0; corner < 3; corner++)
            *corners++ =
                vertices[own->triangles[i][self->marcher->is_mirrored ? 2 - corner : corner]];
    return corners;
}

SPIM_WIDE_LOOP static void join_vertices(const box *self, spim_piece *piece)
{
    const int *first = self->part.first, *last = self->part.last;
    uint32_t *const start = spim_piece_triangles(piece), *corners = start;
    for (int z = first[2]; z < last[2]; z++)
        for (int y = first[1]; y < last[1]; y++) {
            const uint64_t *near = &self->inside[z][y], *far = &self->inside[z + 1][y];
            const uint64_t any = near[0] | near[1] | far[0] | far[1],
                           all = near[0] & near[1] & far[0] & far[1];
            for (uint64_t bits = (any | any >> 1) & ~(all & all >> 1) & cube_bits(&self->part);
                 bits; bits &= bits - 1)
                corners = fill_cube(self, __builtin_ctzll(bits), y, z, corners);
        }
    piece->surface.triangles = (corners - start) / 3;
}

/* ---- Surfaces ---- */

static spim_status march_part(box *self, extent part, spim_pieces *pieces, spim_error *err)
{
    const spim_solid *solid = self->marcher->solid;
    self->part = part;
    self->low = part.label == 0 ? solid->iso : part.label;
    self->high = part.label == 0 ? DBL_MAX : part.label;
    classify(self);
    const size_t count = find_crossings(self);
    if (!count) return SPIM_OK;

    /* A vertex lies in four cubes, and a cube has fewer triangles than vertices. */
    SPIM_TRY(SPIM_RESERVE(pieces->at, pieces->capacity, pieces->count, err));
    spim_piece piece = {{solid->channel, (int64_t)part.label, solid->iso},
                        .low = {INFINITY, INFINITY, INFINITY},
                        .high = {-INFINITY, -INFINITY, -INFINITY},
                        .vertices =
                            malloc(count * (sizeof(spim_vertex) + 4 * sizeof(uint32_t[3])))};
    if (!piece.vertices) return spim_fail_memory(err, "a mesh");
    place_vertices(self, &piece);
    join_vertices(self, &piece);
    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): it has `count` vertices */
    spim_vertex *fitted = realloc(piece.vertices, spim_piece_bytes(&piece));
    if (fitted) piece.vertices = fitted;
    pieces->at[pieces->count++] = piece;
    return SPIM_OK;
}

typedef struct {
    extent *at;
    int64_t count, capacity;
} extents;

static void widen(extent *self, const extent *more)
{
    for (int axis = 0; axis < 3; axis++) {
        self->first[axis] = (int)spim_min(self->first[axis], more->first[axis]);
        self->last[axis] = (int)spim_max(self->last[axis], more->last[axis]);
    }
}

/* A label that was not met lately is listed again, and sorting brings its entries together. */
static spim_status note_run(extents *all, const extent *run, spim_error *err)
{
    for (int64_t i = all->count - 1; i >= spim_max(all->count - MOST_RECALLED, 0); i--)
        if (all->at[i].label == run->label) {
            widen(&all->at[i], run);
            return SPIM_OK;
        }
    SPIM_TRY(SPIM_RESERVE(all->at, all->capacity, all->count, err));
    all->at[all->count++] = *run;
    return SPIM_OK;
}

static spim_status find_labels(const box *self, extents *all, spim_error *err)
{
    const int *last = self->last;
    for (int z = 0; z <= last[2]; z++)
        for (int y = 0; y <= last[1]; y++) {
            double values[ROW];
            if (z < last[2]) expect_row(self, y, z + 1);
            read_row(self, 0, last[0], y, z, values);
            for (uint64_t bits = bits_within(values, 0, last[0], 1, LARGEST_LABEL); bits;) {
                const int x = __builtin_ctzll(bits);
                int end = x;
                for (bits &= bits - 1; end < last[0] && values[end + 1] == values[x]; end++)
                    bits &= bits - 1;
                SPIM_TRY(note_run(all, &(extent){values[x], {x, y, z}, {end, y, z}}, err));
            }
        }
    return SPIM_OK;
}

static int by_label(const void *one, const void *other)
{
    const extent *a = one, *b = other;
    return (a->label > b->label) - (a->label < b->label);
}

/* Each label is a solid of its own, within the samples around it. */
static spim_status march_labels(box *self, spim_pieces *pieces, spim_error *err)
{
    extents all = {0};
    spim_status status = find_labels(self, &all, err);
    if (all.at) qsort(all.at, (size_t)all.count, sizeof *all.at, by_label);
    for (int64_t i = 0; i < all.count && !status;) {
        extent part = all.at[i];
        while (++i < all.count && all.at[i].label == part.label) widen(&part, &all.at[i]);
        for (int axis = 0; axis < 3; axis++) {
            part.first[axis] -= part.first[axis] > 0;
            part.last[axis] += part.last[axis] < self->last[axis];
        }
        status = march_part(self, part, pieces, err);
    }
    free(all.at);
    return status;
}

spim_status spim_march(const spim_marcher *marcher, spim_box cubes, void *scratch,
                       spim_pieces *pieces, spim_error *err)
{
    const spim_solid *solid = marcher->solid;
    box *self = scratch;
    self->marcher = marcher;
    self->padding = self->hidden = (spim_padding){0};
    lay_out(self, cubes);

    spim_box around = spim_march_voxels(solid, cubes);
    for (int axis = 0; axis < 3; axis++) around.start[axis]--, around.stop[axis]++;
    spim_status status = spim_padding_select(&solid->source->padding, solid->region.time,
                                             solid->region.channel, around, &self->padding, err);
    if (!status) status = spim_padding_select(&marcher->hidden, 0, 0, around, &self->hidden, err);
    const extent whole = {.last = {self->last[0], self->last[1], self->last[2]}};
    if (!status)
        status = isnan(solid->iso) ? march_labels(self, pieces, err)
                                   : march_part(self, whole, pieces, err);
    free(self->padding.pads);
    free(self->hidden.pads);
    return status;
}
