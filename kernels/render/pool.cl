/* Gives each pixel the extreme of the rays that it owns; of equal ones, the nearest. The pixel
 * starts as NaN, and may take rays from several patches. */

#include "color_job.h"

kernel void pool(global const float *rays, global float *layers, pool_job job)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= job.width || y >= job.height) return;
    int row = job.first_row + y * job.row_step;
    layers += job.target + row * job.target_row + x;

    bool with_depth = job.planes > PLANE_DEPTH;
    float best = job.sign * layers[0];
    float nearest = with_depth ? layers[PLANE_DEPTH * job.target_plane] : 0.0f;
    int winner = -1;
    int u0 = x * job.across - job.lead_u, v0 = y * job.down - job.lead_v;
    for (int v = max(v0, 0); v < min(v0 + job.down, job.ray_height); v++)
        for (int u = max(u0, 0); u < min(u0 + job.across, job.ray_width); u++) {
            int at = v * job.ray_row + u;
            float value = job.sign * rays[at];
            float depth = with_depth ? rays[at + PLANE_DEPTH * job.ray_plane] : 0.0f;
            if (isnan(best) || value > best || (value == best && depth < nearest)) {
                best = value;
                nearest = depth;
                winner = at;
            }
        }
    if (winner < 0) return;

    for (int plane = 0; plane < job.planes; plane++)
        for (int i = 0; i < min(job.fill, job.rows - row); i++)
            layers[plane * job.target_plane + i * job.target_row] =
                rays[plane * job.ray_plane + winner];
}

/* Empties the pixels that the patches of one part are going to fill. */
kernel void clear(global const float *rays, global float *layers, pool_job job)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= job.width || y >= job.height) return;
    int row = job.first_row + y * job.row_step;
    layers += job.target + row * job.target_row + x;
    for (int plane = 0; plane < job.planes; plane++)
        for (int i = 0; i < min(job.fill, job.rows - row); i++)
            layers[plane * job.target_plane + i * job.target_row] = NAN;
}
