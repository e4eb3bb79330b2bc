/* How much of the sky each point of a surface sees, judged from the depths around its pixel. */

#include "color_job.h"

#define TAPS 48
#define GOLDEN_ANGLE 2.39996323f

kernel void occlusion(global float *layers, int first_plane, color_job job)
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1)), size = (int2)(job.width, job.height);
    if (any(pixel >= size)) return;
    global const float *depths = layers + first_plane + PLANE_DEPTH * job.plane;
    layers += first_plane + pixel.y * job.row + pixel.x;
    float depth = layers[PLANE_DEPTH * job.plane];
    layers[PLANE_OCCLUSION * job.plane] = 1.0f;
    if (isnan(depth)) return;

    float3 world =
        (float3)(layers[PLANE_NORMAL * job.plane], layers[(PLANE_NORMAL + 1) * job.plane],
                 layers[(PLANE_NORMAL + 2) * job.plane]);
    float3 normal =
        (float3)(dot(world, job.right.xyz), dot(world, job.down.xyz), dot(world, job.forward.xyz));

    float radius = job.occlusion_radius, hidden = 0.0f;
    float2 way = (float2)(1.0f, 0.0f), turn = (float2)(cos(GOLDEN_ANGLE), sin(GOLDEN_ANGLE));
    for (int i = 0; i < TAPS; i++) {
        way = (float2)(way.x * turn.x - way.y * turn.y, way.x * turn.y + way.y * turn.x);
        int2 offset = convert_int2(round(way * (1.0f + (radius - 1.0f) * (i + 0.5f) / TAPS)));
        int2 other = pixel + offset;
        if (any(other < 0) || any(other >= size)) continue;
        float rise = (depths[other.y * job.row + other.x] - depth) / job.pixel_size;
        if (isnan(rise)) continue;
        float3 to_other = (float3)(convert_float2(offset), rise);
        float span = length(to_other);
        /* Things far in front of the point hardly shade it. */
        hidden +=
            fmax(dot(normal, to_other) / span - 0.1f, 0.0f) * fmin(2.0f * radius / span, 1.0f);
    }
    layers[PLANE_OCCLUSION * job.plane] = fmax(1.0f - 1.8f * hidden / TAPS, 0.2f);
}
