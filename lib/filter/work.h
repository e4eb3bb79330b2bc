/* Launching a filter's kernel over a tile. kernels/filter/filter_lanes.cl says how items share the
 * work.
 */
#ifndef SPIM_FILTER_WORK_H
#define SPIM_FILTER_WORK_H

#include "filter/run.h"

typedef enum {
    SPIM_KEYS_PROGRAM,    /* filter_keys.cl, for the width of the input's voxels */
    SPIM_FLOATS_PROGRAM,  /* filter_floats.cl, with doubles if the output has them */
    SPIM_WIDE_PROGRAM,    /* filter_voxels.cl with doubles */
    SPIM_OBJECTS_PROGRAM, /* filter_objects.cl */
    SPIM_USERS_PROGRAM    /* filter_code.cl, likewise */
} spim_program_kind;

/* What lies beyond a volume's faces. */
typedef struct {
    int mode; /* BORDER_... */
    double value;
} spim_border;

typedef struct {
    spim_program_kind program;
    const char *kernel;
    spim_tile in, out; /* the kernel fills the box of `out` */
    int64_t visits;    /* how many voxels it reads for each */
    spim_arg args[4];  /* those after the frame */

    spim_tile other, table;
    key_code code;
    spim_border border;
    const int64_t *size; /* of the input's volume; NULL if no border is met */
    const char *users_code;

    bool is_along_z;     /* the kernel's y is z, and its z is y */
    int64_t item[2];     /* rows and planes that an item takes; 0 means 1 */
    bool is_on_grid;     /* an item's rows start at a multiple of their number */
    int64_t most_voxels; /* of one launch; 0 for any number */
} spim_work;

void spim_work_do(spim_run *run, const spim_work *work);
/* The same into a new tile, which is returned. Drops the work's other tiles. */
spim_tile spim_work_into_new(spim_run *run, spim_work *work, spim_box box, spim_dtype dtype);
/* Builds the kernel of that name with a user's code, to find its mistakes before any work. */
spim_status spim_users_code_check(spim_device *device, const char *code, const char *name,
                                  spim_dtype real_type, spim_error *err);

/* Fills the box of `to`. The types are the same. */
void spim_tile_copy(spim_run *run, spim_tile from, spim_tile to);

/* Takes a tile, and gives the same voxels in one that nothing else holds. */
spim_tile spim_tile_to_change(spim_run *run, spim_tile tile);

/* run_tiles.c */

/* Takes a tile of a uint8 mask of 0 and 1, or of uint32 labels, and adds its runs. */
void spim_tile_to_runs(spim_run *run, spim_tile tile, spim_runs *runs);
/* The `compute` of a node whose voxels are the runs of its facts: their labels as uint32. */
spim_tile spim_compute_labels(spim_run *run, const spim_node *node, spim_box box);
/* As float32, the squared distance along x from each voxel of a run to the nearest one beside it;
 * infinity if the run fills its row. */
spim_tile spim_tile_of_margins(spim_run *run, const spim_runs *runs, spim_box box, double side);

/* keys.c */

typedef enum {
    SPIM_GAPS_SPREAD,  /* NaN gets the top key */
    SPIM_GAPS_SKIPPED, /* NaN gets the lowest */
    SPIM_FINITE_ONLY   /* and so does infinity */
} spim_gap_rule;

/* A zeroed code leaves the bits as they are. */
key_code spim_key_code(spim_dtype dtype, bool is_reversed, spim_gap_rule gaps);
/* The nearest value that the type holds; 0 for NaN in an integer. */
double spim_saturate(spim_dtype dtype, double value);
/* The bits of that value, and its key in rising order. */
uint64_t spim_bits_of(spim_dtype dtype, double value);
uint64_t spim_key_of(spim_dtype dtype, double value);
double spim_value_of_key(spim_dtype dtype, uint64_t key);

/* border.c */

/* A box that may reach beyond the node's volume. With `code`, its voxels become keys; without,
 * they take their real type. */
spim_tile spim_pull_padded(spim_run *run, const spim_node *node, spim_box box, spim_border border,
                           const key_code *code);
/* For a kernel that meets the border itself along y or z: sets the work's `in`, `size` and `border`
 * so that it finds all of such a box. */
void spim_pull_for_border(spim_run *run, const spim_node *node, spim_box box, spim_border border,
                          spim_work *work);

static inline spim_box spim_box_padded(spim_box box, int axis, int64_t before, int64_t after)
{
    box.start[axis] -= before;
    box.stop[axis] += after;
    return box;
}

static inline cl_int4 spim_int4(const int64_t values[3])
{
    return (cl_int4){{(cl_int)values[0], (cl_int)values[1], (cl_int)values[2]}};
}

#endif
