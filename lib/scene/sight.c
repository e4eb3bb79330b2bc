#include "scene/sight.h"

#include "math/polytope.h"
#include "source/boxes.h"

_Static_assert(SPIM_MAX_CUTS + 6 <= SPIM_MAX_HALF_SPACES, "the cuts, the borders and a slice");

/* Keeps the picture's side of the rays along one of its borders. */
static spim_half_space border(const spim_camera *camera, int side, bool far)
{
    double u = far * camera->width, v = far * camera->height;
    spim_vec direction = spim_vec_unit(spim_field_at(&camera->direction, u, v));
    const spim_field *fan = camera->perspective ? &camera->direction : &camera->origin;
    spim_vec along = spim_vec_unit(spim_vec_across(side ? fan->per_u : fan->per_v, direction));
    spim_vec normal =
        spim_vec_across(spim_vec_across(side ? fan->per_v : fan->per_u, direction), along);
    normal = spim_vec_scale(spim_vec_unit(normal), (far ? 1 : -1) * camera->facing);
    return (spim_half_space){normal, spim_vec_dot(normal, spim_field_at(&camera->origin, u, v))};
}

spim_box spim_box_in_sight(const spim_render_desc *desc, const spim_instance *instance,
                           spim_box box, const int64_t margin[3])
{
    const spim_camera *camera = &desc->camera;
    spim_half_space halves[SPIM_MAX_HALF_SPACES];
    int count = 0;
    for (; count < 4; count++) halves[count] = border(camera, count / 2, count % 2);
    for (int i = 0; i < camera->cut_count; i++) halves[count++] = camera->cuts[i];
    for (int side = -1; side <= 1 && desc->channels[instance->channel].mode->is_plane; side += 2) {
        spim_vec normal = spim_vec_scale(camera->forward, side);
        halves[count++] = (spim_half_space){normal, spim_vec_dot(normal, camera->center)};
    }
    for (int i = 0; i < count; i++) {
        halves[i] = spim_half_space_before(&instance->world_from_voxel, halves[i]);
        for (int axis = 0; axis < 3; axis++)
            halves[i].offset += fabs(halves[i].normal.at[axis]) * (double)margin[axis];
    }
    spim_bounds seen = spim_bounds_cut(spim_box_bounds(box), halves, count);
    return spim_bounds_are_empty(seen) ? (spim_box){0} : spim_box_around(seen, 0, box);
}

bool spim_box_outline(const spim_camera *camera, const spim_instance *instance, spim_box box,
                      spim_bounds *outline)
{
    *outline = spim_bounds_empty();
    for (int corner = 0; corner < 8; corner++) {
        spim_vec place = {{0}}, voxel = spim_bounds_corner(spim_box_bounds(box), corner);
        if (!spim_camera_project(camera, spim_affine_point(&instance->world_from_voxel, voxel),
                                 place.at))
            return false;
        *outline = spim_bounds_join(*outline, place);
    }
    return true;
}
