/* slice: one sample, in the plane through the centre. It has no steps, and traces the ray itself.
 */
#define TRACES_ITSELF
#include "mode.cl"

INLINE result_t trace(VOXELS voxels, global const voxel *grid, const cast_job *job,
                      const ray_t *ray)
{
    real t = -depth_at(job, ray, 0.0f) / dot_vec(spread(job->depth), ray->step);
    vec p = point_at(ray, t);
    p = make_vec(snapped(p.x), snapped(p.y), snapped(p.z));
    mask inside = (t >= ray->enter - TOLERANCE) & (t <= ray->leave + TOLERANCE) & owns(ray, t);
    real value = pick(inside, sample_at(voxels, &job->voxels, p), NAN);
    return flat_result(value, pick(value == value, 0.0f, NAN));
}
