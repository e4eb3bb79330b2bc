/* Windows: which neighbours of a voxel a filter reads, and the nodes that sum them up. */
#ifndef SPIM_FILTER_WINDOW_H
#define SPIM_FILTER_WINDOW_H

#include "filter/build.h"

enum { SPIM_LONGEST_WINDOW = 10001, SPIM_MOST_CELLS = 1 << 24 };

typedef struct {
    int64_t size[3];
    int64_t before[3]; /* how many cells lie before the voxel's own */
    float *weights;    /* with x fastest; 0 leaves a cell out. NULL for a whole box */
    int64_t count;     /* of the cells that are in */
    spim_border border;
} spim_window;

/* footprint.c */

extern const spim_filter_key spim_size_key, spim_radius_key, spim_shape_key, spim_footprint_key,
    spim_origin_key;
#define SPIM_FOOTPRINT_KEYS &spim_size_key, &spim_radius_key, &spim_shape_key, &spim_footprint_key
#define SPIM_BORDER_KEYS &spim_mode_key, &spim_cval_key
#define SPIM_WINDOW_KEYS SPIM_FOOTPRINT_KEYS, SPIM_BORDER_KEYS, &spim_origin_key

spim_status spim_window_check(const spim_step *step, spim_error *err);
/* The window that a step's keys describe. After a failure it is one cell. */
spim_window spim_build_window(spim_build *build, const spim_node *input);
/* The same from the array that a key names, whose values *values points to afterwards. */
spim_window spim_build_array_window(spim_build *build, const spim_node *input, const char *key,
                                    double **values);
/* A box about the voxel, with room for weights if `has_weights`. */
spim_window spim_window_box(spim_build *build, const int64_t size[3], spim_border border,
                            bool has_weights);
/* Turned about the voxel, as convolution and dilation have it. */
spim_window spim_window_mirrored(spim_build *build, spim_window window);
/* The farthest that `times` such windows, one after the other, reach along each axis. */
void spim_window_reach(const spim_window *window, int64_t times, int64_t reach[3]);

/* window.c */

/* spim_node_extended, as far as a window reaches. */
spim_node *spim_node_under(spim_build *build, spim_node *input, const spim_window *window);

/* A kernel that goes through the cells of a window. */
typedef struct {
    spim_window window;
    spim_work work;      /* its program, kernel, code, and the arguments after the count */
    int64_t passes;      /* how often it reads each cell */
    bool heaviest_first; /* otherwise the cells come in z, y, x order */
    spim_node *addend; /* for the kernel `moments`: a small part of the input that is kept apart */
} spim_window_job;

/* With keys, the result has the input's type; otherwise its real type. */
spim_node *spim_node_window(spim_build *build, spim_node *input, spim_window_job job);
/* What such a node does before it launches its kernel. */
spim_work spim_window_prepare(spim_run *run, const spim_node *node, const spim_window_job *job,
                              spim_box box);
/* The value at a rank, counted from 0. */
spim_node *spim_node_rank(spim_build *build, spim_node *input, spim_window window, int64_t rank);

/* boxes.c: by axes where the window is a box, so that its size hardly matters. */

spim_node *spim_node_extreme(spim_build *build, spim_node *input, spim_window window,
                             bool is_minimum, spim_gap_rule gaps);
/* MOMENT_SUM, _MEAN, _VARIANCE or _STD. */
spim_node *spim_node_moment(spim_build *build, spim_node *input, spim_window window, int moment);

/* For the kernels of keys, which leave a mask a mask and labels labels. */
static inline spim_node
spim_picking_node(spim_tile (*compute)(spim_run *, const spim_node *, spim_box), spim_node *input)
{
    return (spim_node){compute, input, .content = input->content};
}

#endif
