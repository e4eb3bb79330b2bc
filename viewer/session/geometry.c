#include "session/geometry.h"

#include <string.h>

#include "session/options.h"

vec bounds_corner(bounds box, int corner)
{
    vec point;
    for (int axis = 0; axis < 3; axis++)
        point.at[axis] = (corner >> axis & 1 ? box.high : box.low).at[axis];
    return point;
}

void bounds_range(bounds box, vec direction, double range[2])
{
    range[0] = INFINITY;
    range[1] = -INFINITY;
    for (int corner = 0; corner < 8; corner++) {
        double along = vec_dot(bounds_corner(box, corner), direction);
        range[0] = fmin(range[0], along);
        range[1] = fmax(range[1], along);
    }
}

/* a' = a cos + b sin, b' = b cos - a sin */
static void turn(vec *a, vec *b, double degrees)
{
    double cosine = cos(degrees * RADIANS_PER_DEGREE), sine = sin(degrees * RADIANS_PER_DEGREE);
    vec old_a = *a;
    *a = vec_move(vec_move((vec){0}, cosine, old_a), sine, *b);
    *b = vec_move(vec_move((vec){0}, cosine, *b), -sine, old_a);
}

static axes axes_of_view(const spim_scene *scene)
{
    const char *view = spim_scene_word(scene, "view", 0);
    if (strcmp(view, "xz") == 0) return (axes){{{1, 0, 0}}, {{0, 0, 1}}, {{0, -1, 0}}};
    if (strcmp(view, "zy") == 0) return (axes){{{0, 0, 1}}, {{0, 1, 0}}, {{-1, 0, 0}}};
    return (axes){{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}};
}

axes axes_of(const spim_scene *scene)
{
    axes a = axes_of_view(scene);
    turn(&a.forward, &a.right, option_number(scene, "azimuth"));
    turn(&a.forward, &a.down, option_number(scene, "elevation"));
    turn(&a.right, &a.down, option_number(scene, "roll"));
    return a;
}

/* Into the frame in which the move is to the right, a turn there, and back. */
axes axes_turned(axes a, double right_degrees, double down_degrees)
{
    double heading = atan2(down_degrees, right_degrees) / RADIANS_PER_DEGREE;
    turn(&a.right, &a.down, heading);
    turn(&a.forward, &a.right, hypot(right_degrees, down_degrees));
    turn(&a.right, &a.down, -heading);
    return a;
}

static double store_angle(spim_scene *scene, const char *name, double sine, double cosine)
{
    double degrees = round_within(atan2(sine, cosine) / RADIANS_PER_DEGREE, 0.02);
    spim_scene_set_numbers(scene, name, &degrees, 1, NULL);
    return degrees;
}

/* Each angle is found after the turns before it, so the roll makes up for any azimuth at a pole. */
void axes_store(axes a, spim_scene *scene)
{
    axes from = axes_of_view(scene);
    double across = vec_dot(a.forward, from.right), ahead = vec_dot(a.forward, from.forward);
    if (hypot(across, ahead) < 1e-6) {
        across = -vec_dot(a.right, from.forward);
        ahead = vec_dot(a.right, from.right);
    }
    turn(&from.forward, &from.right, store_angle(scene, "azimuth", across, ahead));
    turn(&from.forward, &from.down,
         store_angle(scene, "elevation", vec_dot(a.forward, from.down),
                     vec_dot(a.forward, from.forward)));
    store_angle(scene, "roll", vec_dot(a.right, from.down), vec_dot(a.right, from.right));
}
