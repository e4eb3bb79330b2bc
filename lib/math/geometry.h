/* Vectors and affine maps in double precision. Float would put a pixel centre a little off its
 * voxel centre in a large volume, and projections along an axis would no longer be exact. */
#ifndef SPIM_MATH_GEOMETRY_H
#define SPIM_MATH_GEOMETRY_H

#include <math.h>

#include "base/common.h"

typedef struct {
    double at[3];
} spim_vec;

static inline spim_vec spim_vec_scale(spim_vec v, double factor)
{
    return (spim_vec){{v.at[0] * factor, v.at[1] * factor, v.at[2] * factor}};
}

/* start + amount * step */
static inline spim_vec spim_vec_move(spim_vec start, double amount, spim_vec step)
{
    for (int axis = 0; axis < 3; axis++) start.at[axis] += amount * step.at[axis];
    return start;
}

static inline spim_vec spim_vec_sub(spim_vec a, spim_vec b)
{
    return spim_vec_move(a, -1, b);
}

static inline double spim_vec_dot(spim_vec a, spim_vec b)
{
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static inline double spim_vec_length(spim_vec v)
{
    return hypot(hypot(v.at[0], v.at[1]), v.at[2]);
}

static inline spim_vec spim_vec_unit(spim_vec v)
{
    return spim_vec_scale(v, 1 / spim_vec_length(v));
}

/* The part of v at right angles to a unit vector. */
static inline spim_vec spim_vec_across(spim_vec v, spim_vec unit)
{
    return spim_vec_move(v, -spim_vec_dot(v, unit), unit);
}

spim_vec spim_vec_cross(spim_vec a, spim_vec b);

/* p -> x * column[0] + y * column[1] + z * column[2] + shift */
typedef struct {
    spim_vec column[3], shift;
} spim_affine;

spim_affine spim_affine_scaling(spim_vec factors);
static inline spim_affine spim_affine_identity(void)
{
    return spim_affine_scaling((spim_vec){{1, 1, 1}});
}

/* From a map that takes whole indices to voxels' centres, to one that takes them to corners. */
spim_affine spim_affine_from_centres(spim_affine map);
/* The lengths of its columns. */
spim_vec spim_affine_sides(const spim_affine *map);
/* Whether it only stretches each axis, by a positive factor, and shifts. */
bool spim_affine_is_upright(const spim_affine *map);
/* Whether it moves all of a box of `size` voxels alike, to a tenth of a voxel. */
bool spim_affine_only_shifts(const spim_affine *map, spim_vec size);
bool spim_affine_equal(const spim_affine *a, const spim_affine *b);
spim_vec spim_affine_point(const spim_affine *map, spim_vec point);
spim_vec spim_affine_direction(const spim_affine *map, spim_vec direction);
/* The map that applies `first`, then `second`. */
spim_affine spim_affine_compose(const spim_affine *second, const spim_affine *first);
/* From the coordinates of `from` to those of `to`, both of which map into one world. */
spim_affine spim_affine_between(const spim_affine *to, const spim_affine *from);
/* False if the map is singular. */
bool spim_affine_invert(const spim_affine *map, spim_affine *inverse);

/* The points p with normal . p <= offset. */
typedef struct {
    spim_vec normal;
    double offset;
} spim_half_space;

/* The points that `map` takes into `half`. */
spim_half_space spim_half_space_before(const spim_affine *map, spim_half_space half);

/* A box along the axes. */
typedef struct {
    spim_vec low, high;
} spim_bounds;

spim_bounds spim_bounds_empty(void);
spim_bounds spim_bounds_join(spim_bounds bounds, spim_vec point);
spim_bounds spim_bounds_meet(spim_bounds a, spim_bounds b);
bool spim_bounds_are_empty(spim_bounds bounds);
/* Bit i of `index` picks the high end of axis i. */
spim_vec spim_bounds_corner(spim_bounds bounds, int index);
spim_vec spim_bounds_middle(spim_bounds bounds);
double spim_bounds_longest_side(spim_bounds bounds);
/* `into`, grown to hold the image of `bounds` under `map`. */
spim_bounds spim_bounds_join_mapped(spim_bounds into, const spim_affine *map, spim_bounds bounds);

/* Of a picture, in pixels. Pairs are u, then v. */
typedef struct {
    int start[2], size[2];
} spim_rect;

/* Whether a 4 x 4 matrix, given row by row, has no inverse, up to rounding. */
bool spim_matrix_is_singular(const double matrix[16]);

#endif
