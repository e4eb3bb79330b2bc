/* What every kind of source has, and what it must provide. */
#ifndef SPIM_SOURCE_SOURCE_H
#define SPIM_SOURCE_SOURCE_H

#include <stdatomic.h>

#include "base/error.h"
#include "base/log.h"
#include "math/deskew.h"
#include "math/geometry.h"
#include "os/names.h"
#include "source/padding.h"

#define SPIM_MAX_SIDE ((int64_t)1 << 22)
#define SPIM_MAX_VOXELS ((uint64_t)1 << 50) /* of one channel at one time */
#define SPIM_MAX_CHANNELS 4096
#define SPIM_MAX_LEVELS 32

typedef struct {
    int64_t time, channel;
    spim_box box;
} spim_region;

/* Room for a box of voxels, with x contiguous. `data` is the box's first voxel. */
typedef struct {
    char *data;
    size_t row_bytes, plane_bytes;
} spim_block;

typedef struct {
    /* The region is valid and not empty. It runs on several threads at once, which is how a
     * format comes to decode on all cores. */
    spim_status (*read)(const spim_source *source, spim_region region, spim_block into,
                        spim_error *err);
    void (*close)(void *state);
    /* NULL, except for a source that computes its voxels. It takes a box of any size from one
     * thread, and the larger the better. */
    spim_status (*read_large)(const spim_source *source, spim_region region, spim_block into,
                              spim_progress progress, spim_error *err);
} spim_source_ops;

typedef struct {
    spim_channel_info info;
    char name[128], color[8];
    bool is_labels;
    bool is_inactive; /* the file has it switched off in its display */
    double window[2]; /* the display range that the file saves; both 0 if it saves none */
} spim_channel;

/* A level of a pyramid. Its point p lies at p * factor + shift in the voxels of level 0. */
typedef struct {
    int64_t size[3]; /* x, y, z */
    double factor[3], shift[3];
} spim_level;

/* What a file says of its stage scan, whose planes it holds as they were taken. The angle is 0 if
 * it says nothing. Without a step or spacing, the voxel size in z is the stage's step. */
typedef struct {
    spim_deskew deskew;
    bool is_confirmed; /* its direction; if not, the specimen may come out mirrored */
} spim_stated_skew;

/* What the series and levels of one file share. */
typedef struct spim_container {
    atomic_int holders;
    spim_names files; /* that are read, beside the source's `path` */
    bool is_tree;     /* all that lies in the folders among them belongs to it */
    void (*destroy)(struct spim_container *self);
} spim_container;

/* What the shift of a source's world_from_voxel means. */
typedef enum {
    SPIM_POSITION_NONE,     /* nothing: it is 0, or where its format puts what states no place */
    SPIM_POSITION_RELATIVE, /* it counts from the corner of an original that has no position */
    SPIM_POSITION_STATED    /* it is on the stage, or in whatever frame the file has */
} spim_position;

/* How the result of a pipeline comes of the data that it began with. Both maps go from its voxels
 * to the data's, and differ once a step has turned or mirrored the specimen within its box. */
typedef struct {
    const spim_source *data; /* borrowed; NULL for any other source */
    spim_affine taken_from, lies_at;
    bool has_moved; /* some voxel has another index than in the data */
    bool is_deskewed;
} spim_descent;

struct spim_source {
    spim_source_info info;
    const spim_source_ops *ops;
    void *state;
    char *name;
    char *path; /* NULL for a source in memory */
    spim_open_params opened_as;
    bool series_was_chosen; /* even if it is 0 */
    bool is_tile;           /* the file's series are one specimen, which a scene shows whole */
    spim_channel *channels;
    int64_t chunk[3]; /* boxes on this grid are read without waste */
    /* Voxel (i, j, k) spans [i, i + 1) and so on. Sizes that are not stated are guessed here. The
     * world is the file's own: a scene moves its zero. See "Stating a position" below. */
    spim_affine world_from_voxel;
    spim_position position;
    /* Without a voxel size, the world counts in pixels, each this long in the file's nameless unit.
     * Otherwise 1. */
    double unit;
    /* For the option placement=separate: the point of the world that this file's series count from.
     * NaN for each one's own corner. Of a fused source: the zero of the scene that fused it. */
    spim_vec series_zero;
    /* NULL, or a map for each time point and channel; see spim_source_placement. Owned. */
    spim_affine *placements;
    /* NULL, or the seconds at which each time point was taken, on any clock; see spim_source_time.
     * Owned. */
    double *times;
    double start_s; /* of time point 0 on that clock, even without `times`; NaN without stamps */
    spim_stated_skew skew; /* not inherited; see spim_source_skew */
    spim_padding padding;
    /* All info.level_count of them. The source itself is levels[opened_as.level]. */
    spim_level levels[SPIM_MAX_LEVELS];
    bool levels_keep_maxima;    /* otherwise they are, or may be, averaged or subsampled */
    spim_container *container;  /* held; NULL for a source in memory */
    const spim_source *input;   /* the source that this one is computed from, or NULL; borrowed */
    const spim_source *operand; /* a second one, likewise */
    const spim_source *last_operand; /* and a third */
    spim_source *const *parts;       /* those that it is fused from, or NULL; likewise */
    int64_t part_count;
    spim_descent descent;
    atomic_int holders;
    _Atomic uint64_t version; /* counts changes of the voxels */
};

/* Checks the shape against the limits. Takes `state`, even when it fails. */
spim_status spim_source_create(spim_source_info info, const spim_source_ops *ops, void *state,
                               spim_source **out, spim_error *err);
spim_source *spim_source_hold(spim_source *source);

/* Adds to a hash which source it is. One that is held keeps its address to itself. */
uint64_t spim_source_hash(uint64_t hash, const spim_source *source);

/* Gives a source that is computed from `like`, and has its channels and time points, all that is
 * known of those and of its place and padding. */
spim_status spim_source_inherit(spim_source *source, const spim_source *like, spim_error *err);
/* What its file states, for as long as filters have kept the planes of the scan. */
spim_stated_skew spim_source_skew(const spim_source *source);
/* 0xRRGGBB */
void spim_source_set_color(spim_source *source, int64_t channel, uint32_t rgb);
/* NULL or an empty name changes nothing. */
void spim_source_set_name(spim_source *source, int64_t channel, const char *name);

/* An empty or endless range changes nothing. */
void spim_source_set_window(spim_source *source, int64_t channel, double low, double high);
/* Whether it has another than the usual "ch0", "ch1" and so on. */
bool spim_source_has_name(const spim_source *source, int64_t channel);

static inline bool spim_channel_has_window(const spim_channel *channel)
{
    return channel->window[0] < channel->window[1];
}

/* Gives the axes that state no size their share of a voxel's `sides`, which are in any unit. */
void spim_source_set_proportions(spim_source *source, spim_vec sides);
/* A voxel's sides: the stated ones, and the others as they are taken. */
spim_vec spim_source_sides(const spim_source *source);

#define SPIM_REACH_UM 1e15 /* as far as the options of a camera go */
/* Whether a map leaves a voxel neither too far, too large, nor too thin in any direction. */
bool spim_is_within_reach(spim_affine world_from_voxel);

/* Stating a position. A reader calls one of these for level 0, before spim_source_set_levels, and
 * none if its file says nothing. It passes the file's own numbers, for each series its own, and
 * subtracts nothing. NaN, or a singular map, changes nothing. They keep info.origin_um true. */

/* A stage position: where the outer corner of voxel 0 lies. The axes stay as they are. */
void spim_source_set_origin(spim_source *source, spim_vec corner_um);
/* A whole map, which may mirror, turn or shear, and includes the voxel size. It is in µm, or in any
 * one unit if the source has no voxel size. With SPIM_POSITION_NONE it gives only the orientation.
 * spim_affine_from_centres converts one that puts voxels' centres on whole indices. */
void spim_source_place(spim_source *source, spim_affine world_from_voxel, spim_position position);
/* The same for one volume that lies apart from the others, after the position of all is set. */
spim_status spim_source_place_volume(spim_source *source, int64_t time, int64_t channel,
                                     spim_affine world_from_voxel, spim_error *err);
/* Replaces each of its maps m by world_from_world ∘ m ∘ voxel_from_voxel; NULL changes nothing. */
void spim_source_remap(spim_source *source, const spim_affine *world_from_world,
                       const spim_affine *voxel_from_voxel);

/* Gives it another map, which those of its other volumes follow. */
void spim_source_move_to(spim_source *source, const spim_affine *world_from_voxel,
                         spim_position position);
/* Gives a source without a position the relative one of 0, before it is cut or moved. */
void spim_source_count_from_corner(spim_source *source);
/* Whether each axis runs along the world's own, forwards or back, and is as long as its side. */
bool spim_source_is_aligned(const spim_source *source);

static inline bool spim_source_is_calibrated(const spim_source *source)
{
    return source->info.voxel_size_um[0] > 0;
}

/* A level of which only the size is known. */
spim_level spim_level_of_size(const int64_t finest[3], const int64_t size[3]);
/* Makes a source that has the shape of levels[level], and the voxel size, placement and padding of
 * level 0, that level of the pyramid, at the same place in the world. */
spim_status spim_source_set_levels(spim_source *source, const spim_level *levels, int count,
                                   int level, spim_error *err);

/* world_from_voxel, unless the file registers its time points or channels one by one. */
spim_affine spim_source_placement(const spim_source *source, int64_t time, int64_t channel);

/* From the voxels of a level, or of a source that is one, to those of the finest. */
spim_affine spim_level_map(const spim_level *level);
spim_affine spim_finest_from_level(const spim_source *source);
spim_box spim_finest_box(const spim_source *source);

void spim_container_release(spim_container *container);

/* Rises when its voxels change, or those that it is computed from. */
uint64_t spim_source_version(const spim_source *source);

spim_box spim_source_box(const spim_source *source);
/* Of all channels and time points. */
uint64_t spim_source_bytes(const spim_source *source);

static inline int64_t spim_box_side(spim_box box, int axis)
{
    return box.stop[axis] - box.start[axis];
}

static inline spim_bounds spim_box_bounds(spim_box box)
{
    spim_bounds bounds;
    for (int axis = 0; axis < 3; axis++) {
        bounds.low.at[axis] = (double)box.start[axis];
        bounds.high.at[axis] = (double)box.stop[axis];
    }
    return bounds;
}

static inline spim_block spim_block_dense(void *data, spim_box box, size_t voxel_bytes)
{
    size_t row_bytes = (size_t)spim_box_side(box, 0) * voxel_bytes;
    return (spim_block){data, row_bytes, row_bytes * (size_t)spim_box_side(box, 1)};
}

/* Row y of plane z, both counted from the block's start. */
static inline char *spim_block_row(spim_block block, int64_t y, int64_t z)
{
    return block.data + (size_t)z * block.plane_bytes + (size_t)y * block.row_bytes;
}

/* The part of a block, which holds `box`, from the voxel `start` on. */
static inline spim_block spim_block_within(spim_block block, spim_box box, const int64_t start[3],
                                           size_t voxel_bytes)
{
    block.data = spim_block_row(block, start[1] - box.start[1], start[2] - box.start[2]) +
                 (size_t)(start[0] - box.start[0]) * voxel_bytes;
    return block;
}

static inline void spim_block_clear(spim_block block, spim_box box, size_t voxel_bytes)
{
    for (int64_t z = 0; z < spim_box_side(box, 2); z++)
        for (int64_t y = 0; y < spim_box_side(box, 1); y++)
            memset(spim_block_row(block, y, z), 0, (size_t)spim_box_side(box, 0) * voxel_bytes);
}

static inline bool spim_block_is_clear(spim_block block, spim_box box, size_t voxel_bytes)
{
    const size_t bytes = (size_t)spim_box_side(box, 0) * voxel_bytes;
    for (int64_t z = 0; z < spim_box_side(box, 2); z++)
        for (int64_t y = 0; y < spim_box_side(box, 1); y++) {
            const char *row = spim_block_row(block, y, z);
            if (*row || memcmp(row, row + 1, bytes - 1) != 0) return false;
        }
    return true;
}

#endif
