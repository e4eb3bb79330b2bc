/* Casts one channel's rays into float layers, by the steps of the mode whose file comes first. */

#ifndef TRACES_ITSELF

#if LANES == 1
#include "march.cl"
#else
#include "packet.cl"
#endif

INLINE result_t trace(VOXELS voxels, global const voxel *grid, const cast_job *job,
                      const ray_t *ray)
{
    state_t state = mode_start(job, ray);
    traverse(voxels, grid, job, ray, &state);
    return mode_finish(voxels, job, ray, state);
}

#endif

/* Whole packets are stored, so the layers' width and height must be padded to hold them. */
kernel void cast(VOXELS voxels, global const voxel *grid, global const float4 *cuts,
                 global float *layers, cast_job job)
{
    int2 corner = packet_corner();
    if (corner.x >= job.width || corner.y >= job.height) return;

    ray_t ray = rays_at(&job, cuts, corner);
    result_t result = flat_result(NAN, NAN);
    if (some(ray.enter < ray.leave)) result = trace(voxels, grid, &job, &ray);

    int row = job.target_row, plane = job.target_plane;
    layers += job.target + corner.y * row + corner.x;
    store_packet(result.value, layers + PLANE_VALUE * plane, row);
    if (job.planes > PLANE_DEPTH) store_packet(result.depth, layers + PLANE_DEPTH * plane, row);
    if (job.planes > PLANE_NORMAL)
        store_packet(result.normal.x, layers + PLANE_NORMAL * plane, row);
    if (job.planes > PLANE_NORMAL + 1) {
        store_packet(result.normal.y, layers + (PLANE_NORMAL + 1) * plane, row);
        store_packet(result.normal.z, layers + (PLANE_NORMAL + 2) * plane, row);
    }
}
