/* Vectors, and the camera's axes as docs/geometry.md derives them from the options. */
#ifndef VIEWER_SESSION_GEOMETRY_H
#define VIEWER_SESSION_GEOMETRY_H

#include <math.h>
#include <spimray.h>

#define RADIANS_PER_DEGREE (M_PI / 180)

typedef struct {
    double at[3];
} vec;

typedef struct {
    vec low, high;
} bounds;

typedef struct {
    vec right, down, forward;
} axes;

static inline vec vec_of(const double at[3])
{
    return (vec){{at[0], at[1], at[2]}};
}

/* a + amount * b */
static inline vec vec_move(vec a, double amount, vec b)
{
    return (vec){
        {a.at[0] + amount * b.at[0], a.at[1] + amount * b.at[1], a.at[2] + amount * b.at[2]}};
}

static inline double vec_dot(vec a, vec b)
{
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static inline vec bounds_size(bounds box)
{
    return vec_move(box.high, -1, box.low);
}

static inline vec bounds_middle(bounds box)
{
    return vec_move(box.low, 0.5, bounds_size(box));
}

/* Bit i of `corner` picks the high end along axis i. */
vec bounds_corner(bounds box, int corner);
/* The least and the greatest of direction . p in the box. */
void bounds_range(bounds box, vec direction, double range[2]);

axes axes_of(const spim_scene *scene);
/* Turns them so that the specimen's near side moves right and down by these angles. */
axes axes_turned(axes a, double right_degrees, double down_degrees);
/* Sets azimuth, elevation and roll, to a hundredth of a degree. The scene keeps its view. */
void axes_store(axes a, spim_scene *scene);

#endif
