#include "session/cuts.h"

void plane_aim(const session *s, double plane[4], vec3s normal)
{
    world_point point = bounds_middle(s->facts.cropped);
    const double square = point_along(point_of(plane), plane);
    if (square > 0)
        point = point_moved(point, (plane[3] - point_along(point, plane)) / square,
                            direction_of(plane));
    for (int axis = 0; axis < 3; axis++) plane[axis] = round_within(normal.raw[axis], 2e-4);
    plane[3] = round_within(point_along(point, plane), s->facts.voxel_size[0] / 10);
}

void plane_flip(double plane[4])
{
    for (int i = 0; i < 4; i++) plane[i] = 0 - plane[i];
}

static double sign_of(const double plane[4])
{
    return plane[0] + plane[1] + plane[2] < 0 ? -1 : 1;
}

double plane_position(const session *s, const double plane[4], double ends[2])
{
    ends[0] = ends[1] = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double low = sign_of(plane) * plane[axis] * s->facts.cropped.low.at[axis];
        const double high = sign_of(plane) * plane[axis] * s->facts.cropped.high.at[axis];
        ends[0] += fmin(low, high);
        ends[1] += fmax(low, high);
    }
    return sign_of(plane) * plane[3];
}

void plane_move(double plane[4], double position)
{
    plane[3] = sign_of(plane) * position + 0.0;
}
