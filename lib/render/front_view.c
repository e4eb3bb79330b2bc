#include "render/front_view.h"

#include <stdlib.h>

#include "source/boxes.h"

static bool is_along(cl_float4 v, int axis)
{
    for (int i = 0; i < 3; i++)
        if (v.s[i] != (i == axis ? 1.0F : 0.0F)) return false;
    return true;
}

bool spim_is_front_view(const spim_voxel_space *space, const spim_rays *rays)
{
    const spim_survey *survey = &space->volume->survey;
    const cast_job *job = &rays->job;
    bool same_voxels = !spim_is_reduced(space->volume->spec.factors) && survey->stride == 1 &&
                       spim_box_holds(space->shown->region.box, survey->box) && !job->cuts &&
                       !space->shown->is_skewed;
    bool same_rays = !space->camera->perspective && spim_is_one_ray_a_pixel(&rays->grid) &&
                     is_along(job->origin_u, 0) && is_along(job->origin_v, 1) &&
                     is_along(job->direction, 2);
    for (int axis = 0; axis < 2; axis++)
        same_rays &= fabsf(remainderf(job->origin.s[axis], 1)) < TOLERANCE &&
                     fabsf(job->origin.s[axis]) < 1e6F;
    return space->shown->mode == SPIM_MODE_MAX && job->planes == 1 && same_voxels && same_rays;
}

spim_status spim_front_view_copy(const spim_survey *survey, const spim_rays *rays, spim_rect rect,
                                 spim_canvas *canvas, spim_error *err)
{
    const cast_job *job = &rays->job;
    int64_t first[2]; /* the survey's column and row under the tile's corner */
    for (int side = 0; side < 2; side++)
        first[side] = lroundf(job->origin.s[side] - job->voxels.first.s[side]) + rect.start[side] -
                      rays->grid.reference[side];

    size_t bytes = (size_t)canvas->row * (size_t)rect.size[1] * sizeof(float);
    float *values = malloc(bytes), *next = values;
    if (!values) return spim_fail_memory(err, "a layer");
    for (int64_t y = first[1]; y < first[1] + rect.size[1]; y++)
        for (int64_t x = first[0]; x < first[0] + canvas->row; x++) {
            bool inside = x >= 0 && x < survey->width && y >= 0 && y < survey->height;
            float peak = inside ? survey->peaks[y * survey->width + x] : -INFINITY;
            *next++ = peak > -INFINITY ? peak : NAN;
        }
    spim_status status = spim_buffer_write(canvas->buffers[SPIM_CANVAS_LAYERS],
                                           (size_t)job->target * sizeof(float), values, bytes, err);
    free(values);
    return status;
}
