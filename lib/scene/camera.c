#include "scene/camera.h"

enum { LONGEST_AUTOMATIC_SIDE = 4096 };

spim_orientation spim_orientation_of(const spim_scene *scene)
{
    static const spim_orientation views[] = {
        [SPIM_VIEW_XY] = {{{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}},
        [SPIM_VIEW_XZ] = {{{{1, 0, 0}}, {{0, 0, 1}}, {{0, -1, 0}}}},
        [SPIM_VIEW_ZY] = {{{{0, 0, 1}}, {{0, 1, 0}}, {{-1, 0, 0}}}}};
    return spim_orientation_turn_by(views[(int)spim_scene_number(scene, SPIM_OPT_VIEW, 0)],
                                    (spim_angles){spim_scene_number(scene, SPIM_OPT_AZIMUTH, 0),
                                                  spim_scene_number(scene, SPIM_OPT_ELEVATION, 0),
                                                  spim_scene_number(scene, SPIM_OPT_ROLL, 0)});
}

spim_status spim_orientation_store(spim_orientation orientation, spim_scene *scene, spim_error *err)
{
    const spim_angles angles = spim_orientation_angles(orientation);
    SPIM_TRY(spim_scene_set(scene, "view", "xy", err));
    SPIM_TRY(spim_scene_set_numbers(scene, "azimuth", &angles.azimuth, 1, err));
    SPIM_TRY(spim_scene_set_numbers(scene, "elevation", &angles.elevation, 1, err));
    return spim_scene_set_numbers(scene, "roll", &angles.roll, 1, err);
}

static void orient(spim_camera *camera, spim_orientation orientation)
{
    camera->right = orientation.axis[SPIM_RIGHT];
    camera->down = orientation.axis[SPIM_DOWN];
    camera->forward = orientation.axis[SPIM_FORWARD];
}

static double outline_along(const spim_camera *camera, spim_bounds box, spim_vec axis)
{
    double reach = 0;
    for (int corner = 0; corner < 8; corner++) {
        spim_vec offset = spim_vec_sub(spim_bounds_corner(box, corner), camera->center);
        reach = fmax(reach, fabs(spim_vec_dot(offset, axis)));
    }
    return 2 * reach;
}

/* `pixel` is NaN if it is not given. */
static spim_status settle_size(const spim_scene *scene, const spim_world *world, double pixel,
                               spim_camera *camera, spim_error *err)
{
    double across = outline_along(camera, world->cropped, camera->right);
    double down = outline_along(camera, world->cropped, camera->down);
    double width, height;
    if (spim_scene_has(scene, SPIM_OPT_SIZE)) {
        width = spim_scene_number(scene, SPIM_OPT_SIZE, 0);
        height = spim_scene_number(scene, SPIM_OPT_SIZE, 1);
        if (isnan(pixel)) pixel = fmax(across / width, down / height);
    } else {
        if (isnan(pixel))
            pixel = fmax(world->finest_pixel, fmax(across, down) / LONGEST_AUTOMATIC_SIDE);
        width = fmax(ceil(across / pixel - 1e-6), 1);
        height = fmax(ceil(down / pixel - 1e-6), 1);
    }
    if (fmax(width, height) > SPIM_MAX_PICTURE_SIDE || width * height > SPIM_MAX_PICTURE_PIXELS)
        return spim_fail(
            err, SPIM_ERR_ARGUMENT,
            "option 'pixel-size': %g gives a picture of %.6g x %.6g pixels, past the limit "
            "of %d a side and %d in all; raise it, or give --size",
            pixel, width, height, SPIM_MAX_PICTURE_SIDE, SPIM_MAX_PICTURE_PIXELS);
    camera->width = (int)width;
    camera->height = (int)height;
    camera->unzoomed_pixel = pixel;
    return SPIM_OK;
}

void spim_camera_cut_at_depth(spim_camera *camera, double depth, double side)
{
    camera->cuts[camera->cut_count++] =
        (spim_half_space){spim_vec_scale(camera->forward, side),
                          side * (spim_vec_dot(camera->forward, camera->center) + depth)};
}

static spim_field field_about(const spim_camera *camera, spim_vec middle, double pitch)
{
    spim_field field = {middle, spim_vec_scale(camera->right, pitch),
                        spim_vec_scale(camera->down, pitch)};
    field.corner = spim_field_at(&field, -0.5 * camera->width, -0.5 * camera->height);
    return field;
}

static spim_status use_options(const spim_scene *scene, const spim_world *world,
                               spim_camera *camera, spim_error *err)
{
    orient(camera, spim_orientation_of(scene));
    if (spim_scene_has(scene, SPIM_OPT_CENTER))
        camera->center = spim_scene_vec(scene, SPIM_OPT_CENTER, 0);
    bool has_pixel = spim_scene_has(scene, SPIM_OPT_PIXEL_SIZE);
    SPIM_TRY(settle_size(scene, world,
                         has_pixel ? spim_scene_number(scene, SPIM_OPT_PIXEL_SIZE, 0) : NAN, camera,
                         err));
    double pixel = camera->unzoomed_pixel / spim_scene_number(scene, SPIM_OPT_ZOOM, 0);
    double spread = 2 * tan(spim_scene_number(scene, SPIM_OPT_PERSPECTIVE, 0) * (SPIM_PI / 360)) /
                    camera->height;
    camera->pixel_size[0] = camera->pixel_size[1] = pixel;
    camera->origin = field_about(camera, camera->center, pixel);
    camera->direction = field_about(camera, camera->forward, spread);
    camera->perspective = spread > 1e-30;
    if (camera->perspective) {
        camera->eye_depth = -pixel / spread;
        spim_camera_cut_at_depth(camera, camera->eye_depth, -1);
    }
    return SPIM_OK;
}

static void warn_of_unused_options(const spim_scene *scene, spim_logger *logger)
{
    static const spim_option_id replaced[] = {
        SPIM_OPT_VIEW,   SPIM_OPT_AZIMUTH,    SPIM_OPT_ELEVATION, SPIM_OPT_ROLL,
        SPIM_OPT_CENTER, SPIM_OPT_PIXEL_SIZE, SPIM_OPT_ZOOM,      SPIM_OPT_PERSPECTIVE};
    for (int i = 0; i < SPIM_COUNT(replaced); i++) {
        spim_option_id id = replaced[i];
        const spim_option *option = &spim_options[id].option;
        double neutral = id == SPIM_OPT_ZOOM;
        if (spim_scene_has(scene, id) &&
            (!option->default_value || spim_scene_number(scene, id, 0) != neutral))
            spim_log(logger, SPIM_LOG_WARNING,
                     "option '%s' has no effect, since modelview and projection are given",
                     option->name);
    }
}

static void add_cuts(const spim_scene *scene, const spim_world *world, spim_camera *camera)
{
    /* A view that is turned in the world has no box of voxels that is the crop. */
    for (int i = 0; i < 6 && world->series > 1 && spim_scene_has(scene, SPIM_OPT_CROP); i++) {
        spim_half_space *cut = &camera->cuts[camera->cut_count++];
        const spim_bounds *kept = &world->cropped;
        *cut = (spim_half_space){.offset = i % 2 ? kept->high.at[i / 2] : -kept->low.at[i / 2]};
        cut->normal.at[i / 2] = i % 2 ? 1 : -1;
    }
    for (int side = -1; side <= 1 && spim_scene_has(scene, SPIM_OPT_SLAB); side += 2)
        spim_camera_cut_at_depth(camera, 0.5 * side * spim_scene_number(scene, SPIM_OPT_SLAB, 0),
                                 side);
    for (int i = 0; i < scene->values[SPIM_OPT_CLIP].count; i += 4)
        camera->cuts[camera->cut_count++] =
            (spim_half_space){spim_scene_vec(scene, SPIM_OPT_CLIP, i),
                              spim_scene_number(scene, SPIM_OPT_CLIP, i + 3)};
}

spim_status spim_camera_build(const spim_scene *scene, const spim_world *world, spim_logger *logger,
                              spim_camera *camera, spim_error *err)
{
    *camera = (spim_camera){.center = spim_bounds_middle(world->cropped), .facing = 1};
    bool has_modelview = spim_scene_has(scene, SPIM_OPT_MODELVIEW);
    if (has_modelview != spim_scene_has(scene, SPIM_OPT_PROJECTION))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "options 'modelview' and 'projection' go together; give both or neither");
    if (has_modelview) {
        warn_of_unused_options(scene, logger);
        orient(camera, SPIM_UNTURNED);
        SPIM_TRY(settle_size(scene, world, NAN, camera, err));
        SPIM_TRY(spim_camera_use_matrices(scene, world, camera, err));
    } else {
        SPIM_TRY(use_options(scene, world, camera, err));
    }
    if (!spim_scene_has(scene, SPIM_OPT_SIZE) && !spim_scene_has(scene, SPIM_OPT_PIXEL_SIZE) &&
        !has_modelview && camera->unzoomed_pixel > 1.000001 * world->finest_pixel)
        spim_log(logger, SPIM_LOG_WARNING,
                 "the picture is shrunk to %d pixels a side; --pixel-size %.9g gives a pixel for "
                 "each voxel",
                 LONGEST_AUTOMATIC_SIDE, world->finest_pixel);
    add_cuts(scene, world, camera);
    return SPIM_OK;
}

void spim_camera_narrow(spim_camera *camera, int u, int v)
{
    camera->origin.corner = spim_field_at(&camera->origin, u, v);
    camera->direction.corner = spim_field_at(&camera->direction, u, v);
    camera->width = camera->height = 1;
}

void spim_camera_depth_range(const spim_camera *camera, spim_bounds box, double range[2])
{
    range[0] = INFINITY;
    range[1] = -INFINITY;
    for (int corner = 0; corner < 8; corner++) {
        double depth = spim_camera_depth(camera, spim_bounds_corner(box, corner));
        range[0] = fmin(range[0], depth);
        range[1] = fmax(range[1], depth);
    }
}

spim_field spim_camera_plane(const spim_camera *camera, double depth)
{
    return (spim_field){spim_vec_move(camera->origin.corner, depth, camera->direction.corner),
                        spim_vec_move(camera->origin.per_u, depth, camera->direction.per_u),
                        spim_vec_move(camera->origin.per_v, depth, camera->direction.per_v)};
}

bool spim_camera_project(const spim_camera *camera, spim_vec point, double uv[2])
{
    double depth = spim_camera_depth(camera, point);
    if (camera->perspective && !((depth - camera->eye_depth) * camera->facing > 0)) return false;
    spim_field plane = spim_camera_plane(camera, depth);
    spim_affine world_from_picture = {{plane.per_u, plane.per_v, camera->forward}, plane.corner},
                inverse;
    if (!spim_affine_invert(&world_from_picture, &inverse)) return false;
    spim_vec place = spim_affine_point(&inverse, point);
    uv[0] = place.at[0];
    uv[1] = place.at[1];
    return isfinite(uv[0]) && isfinite(uv[1]);
}
