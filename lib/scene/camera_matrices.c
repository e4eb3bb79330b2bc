/* A camera from OpenGL's modelview and projection matrices. */
#include "scene/camera.h"

/* One clip coordinate as a function of a world point: slope . p + offset. */
typedef struct {
    spim_vec slope;
    double offset;
} clip_row;

enum { X, Y, Z, W };

static double row_at(clip_row row, spim_vec point)
{
    return spim_vec_dot(row.slope, point) + row.offset;
}

static void combine_matrices(const spim_scene *scene, spim_bounds whole, clip_row rows[4])
{
    double half_side = spim_bounds_longest_side(whole) / 2;
    for (int row = 0; row < 4; row++) {
        double product[4] = {0};
        for (int column = 0; column < 4; column++)
            for (int k = 0; k < 4; k++)
                product[column] += spim_scene_number(scene, SPIM_OPT_PROJECTION, 4 * row + k) *
                                   spim_scene_number(scene, SPIM_OPT_MODELVIEW, 4 * k + column);
        spim_vec slope =
            spim_vec_scale((spim_vec){{product[X], product[Y], product[Z]}}, 1 / half_side);
        rows[row] = (clip_row){slope, product[W] - spim_vec_dot(slope, spim_bounds_middle(whole))};
    }
}

/* The world point for clip x, clip y and a third clip coordinate. */
static bool invert_rows(clip_row x, clip_row y, clip_row third, spim_affine *world_from_clip)
{
    spim_affine clip_from_world = {.shift = {{x.offset, y.offset, third.offset}}};
    for (int axis = 0; axis < 3; axis++)
        clip_from_world.column[axis] =
            (spim_vec){{x.slope.at[axis], y.slope.at[axis], third.slope.at[axis]}};
    return spim_affine_invert(&clip_from_world, world_from_clip);
}

/* corner + x * per_x + y * per_y over the picture, whose top row is y = 1. */
static spim_field over_picture(const spim_camera *camera, spim_vec middle, spim_vec per_x,
                               spim_vec per_y)
{
    return (spim_field){spim_vec_move(spim_vec_sub(middle, per_x), 1, per_y),
                        spim_vec_scale(per_x, 2.0 / camera->width),
                        spim_vec_scale(per_y, -2.0 / camera->height)};
}

static void aim_parallel(const spim_affine *world_from_clip, double w, spim_camera *camera)
{
    const spim_vec *column = world_from_clip->column;
    spim_vec forward = camera->forward = spim_vec_unit(column[Z]);
    spim_vec middle = spim_vec_move(world_from_clip->shift,
                                    -spim_camera_depth(camera, world_from_clip->shift), forward);
    camera->origin =
        over_picture(camera, middle, spim_vec_scale(spim_vec_across(column[X], forward), w),
                     spim_vec_scale(spim_vec_across(column[Y], forward), w));
    camera->direction = (spim_field){.corner = forward};
}

/* Here the third clip coordinate is w, which is 0 at the eye. */
static void aim_from_eye(const spim_affine *world_from_clip, const clip_row rows[4],
                         spim_camera *camera)
{
    const spim_vec *column = world_from_clip->column, eye = world_from_clip->shift;
    camera->facing = row_at(rows[Z], eye) < 0 ? 1 : -1; /* whether z / w grows away from the eye */
    camera->forward = spim_vec_scale(spim_vec_unit(rows[W].slope), camera->facing);
    camera->eye_depth = spim_camera_depth(camera, eye);

    double per_depth = camera->facing * spim_vec_length(rows[W].slope);
    camera->direction =
        over_picture(camera, spim_vec_scale(column[Z], per_depth),
                     spim_vec_scale(column[X], per_depth), spim_vec_scale(column[Y], per_depth));
    camera->origin = (spim_field){.corner = eye};
    camera->origin = spim_camera_plane(camera, -camera->eye_depth);
}

spim_status spim_camera_use_matrices(const spim_scene *scene, const spim_world *world,
                                     spim_camera *camera, spim_error *err)
{
    clip_row rows[4];
    combine_matrices(scene, world->whole, rows);
    double w = row_at(rows[W], camera->center);
    camera->perspective =
        spim_vec_length(rows[W].slope) * spim_bounds_longest_side(world->whole) > 1e-9 * fabs(w);
    if (!camera->perspective && w < 0) /* a matrix and its negative are the same projection */
        for (int row = 0; row < 4; row++)
            rows[row] = (clip_row){spim_vec_scale(rows[row].slope, -1), -rows[row].offset};

    spim_affine world_from_clip;
    if (!invert_rows(rows[X], rows[Y], rows[camera->perspective ? W : Z], &world_from_clip))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "options 'modelview' and 'projection': their product is singular, or "
                         "neither orthographic nor perspective; give each matrix row by row");
    if (camera->perspective)
        aim_from_eye(&world_from_clip, rows, camera);
    else
        aim_parallel(&world_from_clip, fabs(w), camera);

    const spim_field *spread = camera->perspective ? &camera->direction : &camera->origin;
    camera->right = spim_vec_unit(spim_vec_scale(spread->per_u, camera->facing));
    camera->down = spim_vec_unit(
        spim_vec_across(spim_vec_scale(spread->per_v, camera->facing), camera->right));

    /* With the eye right at the centre, pixels have no size there; take it a voxel further on. */
    double from_eye = camera->perspective ? fmax(fabs(camera->eye_depth), world->finest_pixel) : 1;
    camera->pixel_size[0] = from_eye * spim_vec_length(spread->per_u);
    camera->pixel_size[1] = from_eye * spim_vec_length(spread->per_v);

    for (int side = -1; side <= 1; side += 2) /* side * z <= w */
        camera->cuts[camera->cut_count++] =
            (spim_half_space){spim_vec_sub(spim_vec_scale(rows[Z].slope, side), rows[W].slope),
                              rows[W].offset - side * rows[Z].offset};
    return SPIM_OK;
}

/* Near and far lie outside a ball around the box. Lengths are in halves of its longest side. */
static void project_like(const spim_camera *camera, spim_bounds whole, double eye_distance,
                         double projection[16])
{
    double unit = spim_bounds_longest_side(whole) / 2;
    double middle = eye_distance + spim_camera_depth(camera, spim_bounds_middle(whole)) / unit;
    double near = middle - 2, far = middle + 2, scale = camera->perspective ? eye_distance : 1;
    memset(projection, 0, 16 * sizeof *projection);
    projection[0] = scale * 2 * unit / (camera->width * camera->pixel_size[0]);
    projection[5] = scale * 2 * unit / (camera->height * camera->pixel_size[1]);
    if (!camera->perspective) {
        projection[10] = 2 / (near - far);
        projection[11] = (near + far) / (near - far);
        projection[15] = 1;
        return;
    }
    near = fmax(near, 1e-4);
    far = fmax(far, 2 * near);
    projection[10] = (near + far) / (near - far);
    projection[11] = 2 * near * far / (near - far);
    projection[14] = -1;
}

void spim_camera_matrices(const spim_scene *scene, const spim_camera *camera, spim_bounds whole,
                          double modelview[16], double projection[16])
{
    if (spim_scene_has(scene, SPIM_OPT_MODELVIEW)) {
        for (int i = 0; i < 16; i++) {
            modelview[i] = spim_scene_number(scene, SPIM_OPT_MODELVIEW, i);
            projection[i] = spim_scene_number(scene, SPIM_OPT_PROJECTION, i);
        }
        return;
    }
    double unit = spim_bounds_longest_side(whole) / 2;
    const spim_vec axes[3] = {camera->right, spim_vec_scale(camera->down, -1),
                              spim_vec_scale(camera->forward, -1)};
    spim_vec eye = spim_vec_move(camera->center, camera->eye_depth, camera->forward);
    memset(modelview, 0, 16 * sizeof *modelview);
    for (size_t row = 0; row < 3; row++) {
        memcpy(&modelview[4 * row], axes[row].at, sizeof axes[row].at);
        modelview[4 * row + 3] =
            spim_vec_dot(axes[row], spim_vec_sub(spim_bounds_middle(whole), eye)) / unit;
    }
    modelview[15] = 1;
    project_like(camera, whole, -camera->eye_depth / unit, projection);
}
