/* The camera: a ray in the world for each point of the picture. */
#ifndef SPIM_SCENE_CAMERA_H
#define SPIM_SCENE_CAMERA_H

#include "math/rotation.h"
#include "scene/placement.h"

/* A vector that is linear in the picture's coordinates. Pixel (u, v) spans [u, u + 1) and
 * [v, v + 1). */
typedef struct {
    spim_vec corner, per_u, per_v;
} spim_field;

static inline spim_vec spim_field_at(const spim_field *field, double u, double v)
{
    return spim_vec_move(spim_vec_move(field->corner, u, field->per_u), v, field->per_v);
}

enum { SPIM_MAX_CUTS = SPIM_MAX_CLIPS + 11 };

typedef struct {
    int width, height;
    spim_vec right, down, forward, center;
    double pixel_size[2];  /* in the plane through the centre */
    double unzoomed_pixel; /* the value of pixel-size that gives this camera */

    /* The point at depth s is origin + s * direction: the origins lie in the plane through the
     * centre, and every direction advances by 1 along `forward`. */
    spim_field origin, direction;
    bool perspective;
    double eye_depth; /* where the rays meet */
    double facing;    /* 1 if what is seen lies deeper than the eye, else -1 */

    /* Rays are confined to these: the eye's plane or near and far, the slab, the clips, and the
     * crop of several series. */
    spim_half_space cuts[SPIM_MAX_CUTS];
    int cut_count;
} spim_camera;

spim_status spim_camera_build(const spim_scene *scene, const spim_world *world, spim_logger *logger,
                              spim_camera *camera, spim_error *err);

/* Takes over from the camera options, for a camera whose size and centre are set. */
spim_status spim_camera_use_matrices(const spim_scene *scene, const spim_world *world,
                                     spim_camera *camera, spim_error *err);

/* Matrices that give this camera, in the form of the options. */
void spim_camera_matrices(const spim_scene *scene, const spim_camera *camera, spim_bounds whole,
                          double modelview[16], double projection[16]);

/* Makes a picture of one of its pixels. */
void spim_camera_narrow(spim_camera *camera, int u, int v);

static inline double spim_camera_depth(const spim_camera *camera, spim_vec point)
{
    return spim_vec_dot(camera->forward, spim_vec_sub(point, camera->center));
}

/* The least and the greatest depth in a box. */
void spim_camera_depth_range(const spim_camera *camera, spim_bounds box, double range[2]);
/* Where the rays cross the plane at a depth. */
spim_field spim_camera_plane(const spim_camera *camera, double depth);
/* The picture coordinates of a point; false if it is not before the eye. */
bool spim_camera_project(const spim_camera *camera, spim_vec point, double uv[2]);

/* Keeps the depths up to `depth` for side = 1, and those from it on for side = -1. */
void spim_camera_cut_at_depth(spim_camera *camera, double depth, double side);

spim_orientation spim_orientation_of(const spim_scene *scene);
/* Sets view, azimuth, elevation and roll. */
spim_status spim_orientation_store(spim_orientation orientation, spim_scene *scene,
                                   spim_error *err);

#endif
