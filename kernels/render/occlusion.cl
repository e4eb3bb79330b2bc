/* How much light reaches the point that each pixel shows, judged from the depths around it. Space
 * here is the camera's: right, down and forward, in pixels. */

#include "color_job.h"

#define TAPS 48
#define SLOPE_TAPS 16
#define GOLDEN_TURN (float2)(-0.73736888f, 0.67549029f)

typedef struct {
    global const float *layers; /* of the channel */
    int2 pixel;
    float depth;
    bool is_solid; /* else a neighbour counts by its brightness */
    float window_low, window_half;
} point_t;

/* The way to the point that another pixel shows; w is how much that counts. */
static float4 neighbour(const color_job *job, const point_t *point, float2 way)
{
    int2 offset = convert_int2(round(way)), other = point->pixel + offset;
    if (any(other < 0) || other.x >= job->width || other.y >= job->height) return 0.0f;
    global const float *layers = point->layers + other.y * job->row + other.x;
    float rise = (layers[PLANE_DEPTH * job->plane] - point->depth) / job->pixel_size;
    if (!isfinite(rise)) return 0.0f;
    float weight = point->is_solid
                       ? 1.0f
                       : clamp((layers[0] - point->window_low) / point->window_half, 0.0f, 1.0f);
    return (float4)(convert_float2(offset), rise, weight);
}

/* Taps lie on a spiral, each a golden angle past the one before. */
static float2 turned(float2 way)
{
    float2 turn = GOLDEN_TURN;
    return (float2)(way.x * turn.x - way.y * turn.y, way.x * turn.y + way.y * turn.x);
}

static float openness(const color_job *job, const point_t *point, float3 normal)
{
    float radius = job->occlusion_radius, hidden = 0.0f;
    float2 way = (float2)(1.0f, 0.0f);
    for (int i = 0; i < TAPS; i++) {
        way = turned(way);
        float4 other = neighbour(job, point, way * (1.0f + (radius - 1.0f) * (i + 0.5f) / TAPS));
        if (other.w == 0.0f) continue;
        float span = length(other.xyz);
        /* Things far in front of the point hardly shade it. */
        hidden += other.w * fmax(dot(normal, other.xyz) / span - 0.1f, 0.0f) *
                  fmin(2.0f * radius / span, 1.0f);
    }
    return fmax(1.0f - 1.8f * hidden / TAPS, 0.2f);
}

/* False for a pixel that shows nothing. */
static bool find_point(global float *layers, color_channel channel, const color_job *job,
                       point_t *point, global float **own)
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    if (pixel.x >= job->width || pixel.y >= job->height) return false;
    *own = layers + channel.layers + pixel.y * job->row + pixel.x;
    (*own)[PLANE_OCCLUSION * job->plane] = 1.0f;
    *point = (point_t){
        layers + channel.layers, pixel, (*own)[PLANE_DEPTH * job->plane], true, channel.window_low,
        channel.window_half};
    return !isnan(point->depth);
}

kernel void occlude_surface(global float *layers, color_channel channel, color_job job)
{
    point_t point;
    global float *own;
    if (!find_point(layers, channel, &job, &point, &own)) return;
    float3 world = (float3)(own[PLANE_NORMAL * job.plane], own[(PLANE_NORMAL + 1) * job.plane],
                            own[(PLANE_NORMAL + 2) * job.plane]);
    float3 normal =
        (float3)(dot(world, job.right.xyz), dot(world, job.down.xyz), dot(world, job.forward.xyz));
    own[PLANE_OCCLUSION * job.plane] = openness(&job, &point, normal);
}

/* Blending has no surface. Its depth is the mean of where its light comes from, and the slope of
 * that stands in for a normal. Taps come in opposite pairs, so that a flat slab faces the eye. */
static float3 normal_of_depths(const color_job *job, const point_t *point)
{
    float radius = fmax(job->occlusion_radius / 10.0f, 1.5f);
    float2 way = (float2)(1.0f, 0.0f), slope = 0.0f;
    for (int i = 0; i < SLOPE_TAPS; i++) {
        way = i % 2 ? -way : turned(way);
        float4 other =
            neighbour(job, point, way * mix(1.0f, radius, (i / 2 + 1.0f) / (SLOPE_TAPS / 2)));
        if (other.w > 0.0f) slope += other.w * way * clamp(other.z / length(other.xy), -2.0f, 2.0f);
    }
    return normalize((float3)(slope * (2.0f / SLOPE_TAPS), -1.0f));
}

/* The key light is that of surfaces. What faces the eye in the open keeps its brightness. */
kernel void shade_blend(global float *layers, color_channel channel, color_job job)
{
    point_t point;
    global float *own;
    if (!find_point(layers, channel, &job, &point, &own)) return;
    point.is_solid = false;
    float3 normal = normal_of_depths(&job, &point), key = KEY_LIGHT.xyz;
    own[PLANE_OCCLUSION * job.plane] =
        openness(&job, &point, normal) * (1.0f + 0.7f * (fmax(dot(normal, key), 0.0f) + key.z));
}

/* Labels have 1 on their rim, which grows wider with the picture, and 0 within it. */
kernel void outline_labels(global float *layers, color_channel channel, color_job job)
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1)),
         last = (int2)(job.width, job.height) - 1;
    if (any(pixel > last)) return;
    layers += channel.layers;
    int at = pixel.y * job.row + pixel.x, reach = max((job.occlusion_radius + 12) / 24, 1);
    bool is_rim = false;
    for (int y = -reach; y <= reach && layers[at] > 0.0f; y++)
        for (int x = -reach; x <= reach; x++) {
            int2 other = clamp(pixel + (int2)(x, y), (int2)0, last);
            is_rim |=
                x * x + y * y <= reach * reach && layers[other.y * job.row + other.x] != layers[at];
        }
    layers[at + PLANE_OCCLUSION * job.plane] = is_rim;
}
