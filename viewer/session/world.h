/* Points and boxes in the world. Directions and offsets are cglm's floats. A point needs doubles,
 * since a stage may put the voxels a million of their sides from the origin. */
#ifndef VIEWER_SESSION_WORLD_H
#define VIEWER_SESSION_WORLD_H

#include <cglm/struct/vec3.h>

typedef struct {
    double at[3];
} world_point;

typedef struct {
    world_point low, high;
} bounds;

static inline world_point point_of(const double at[3])
{
    return (world_point){{at[0], at[1], at[2]}};
}

static inline vec3s direction_of(const double at[3])
{
    return (vec3s){{(float)at[0], (float)at[1], (float)at[2]}};
}

static inline world_point point_moved(world_point p, double amount, vec3s by)
{
    return (world_point){
        {p.at[0] + amount * by.x, p.at[1] + amount * by.y, p.at[2] + amount * by.z}};
}

static inline vec3s point_offset(world_point from, world_point to)
{
    return direction_of(
        (double[]){to.at[0] - from.at[0], to.at[1] - from.at[1], to.at[2] - from.at[2]});
}

/* The offset that puts a clipping plane with this normal through the point. */
static inline double point_along(world_point p, const double normal[3])
{
    return p.at[0] * normal[0] + p.at[1] * normal[1] + p.at[2] * normal[2];
}

static inline double bounds_side(bounds box, int axis)
{
    return box.high.at[axis] - box.low.at[axis];
}

static inline double bounds_diagonal(bounds box)
{
    return hypot(hypot(bounds_side(box, 0), bounds_side(box, 1)), bounds_side(box, 2));
}

static inline world_point bounds_middle(bounds box)
{
    for (int axis = 0; axis < 3; axis++) box.low.at[axis] += bounds_side(box, axis) / 2;
    return box.low;
}

/* How far the box goes from its middle along a direction. */
static inline double bounds_reach(bounds box, vec3s direction)
{
    return glms_vec3_dot(glms_vec3_abs(direction), point_offset(box.low, box.high)) / 2;
}

#endif
