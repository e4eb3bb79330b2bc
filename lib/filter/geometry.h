/* Moving voxels without changing them. */
#ifndef SPIM_FILTER_GEOMETRY_H
#define SPIM_FILTER_GEOMETRY_H

#include "filter/build.h"

#define SPIM_AXES SPIM_CHOICES("x", "y", "z")
#define SPIM_INDICES(name, summary, value, least)                                     \
    SPIM_KEY(name, summary, value, SPIM_INTEGERS(least, INT32_MAX), .per_axis = true, \
             .takes_um = true)

/* Index i along an axis of the result is start + i * step along the input's axis `from`. */
typedef struct {
    int from[3];
    int64_t start[3], step[3], size[3];
} spim_move;

/* All of the input, with its axes in an order such as "yxz". */
spim_move spim_move_ordered(const spim_node *input, const char *order);
void spim_move_flip(spim_move *move, int axis);
/* Moves the build's voxel sides along. */
spim_node *spim_node_moved(spim_build *build, spim_node *input, spim_move move);

/* Warns if the step has a key that would mix labels, and says what happens to them instead. */
void spim_build_spare_labels(const spim_build *build, const char *key, const char *instead);

/* Whether to take the input for labels though nothing marks it, which a warning then says. The
 * `key` rules that out; `value` is the one that averages. */
bool spim_build_guess_labels(const spim_build *build, const char *key, const char *value);

/* resampling.c */

/* The middle voxel of each block of `sides`. */
spim_node *spim_node_picked(spim_build *build, spim_node *input, const int64_t sides[3]);

extern const spim_filter_key spim_interpolation_key;

/* Moves each of `count` time points by its own shift, in voxels, which it borrows. What comes in
 * from beyond the faces is padding. */
spim_node *spim_node_shifted(spim_build *build, spim_node *input, const spim_vec *shifts,
                             int64_t count);
/* The shifts of such a node among a step's parts; NULL if there is none. */
const spim_vec *spim_parts_shifts(const spim_parts *parts, int64_t *count);

/* shrinking.c */

/* `size` voxels along an axis that lie `step` apart, and are each a weighted mean about `width`
 * voxels wide, which is at least `step`. Every voxel of the input has the same weight in their sum.
 */
spim_node *spim_node_shrunk(spim_build *build, spim_node *input, int axis, double step,
                            double width, int64_t size);

#endif
