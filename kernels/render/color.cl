/* Turns the layers of all channels into RGBA pixels. A `vec` here is mostly red, green, blue. */

#include "../common/label_code.h"
#include "color_job.h"

#include "../common/lanes.cl"

#include "../common/gather.cl"

#include "color_map.cl"

/* A surface's normal, or the colour of a lit volume. */
INLINE vec three_planes(const color_job *job, global const float *layers)
{
    return make_vec(load_lanes(layers + PLANE_NORMAL * job->plane),
                    load_lanes(layers + (PLANE_NORMAL + 1) * job->plane),
                    load_lanes(layers + (PLANE_NORMAL + 2) * job->plane));
}

/* A key light above the viewer's left shoulder, a weak fill from the lower right, a light at the
 * eye, and a soft highlight. Directions are right, down and forward. */
INLINE vec lit(const color_job *job, global const float *layers, color_channel channel, vec tint)
{
    vec world = three_planes(job, layers);
    vec normal = make_vec(dot_vec(world, spread(job->right)), dot_vec(world, spread(job->down)),
                          -fabs(dot_vec(world, spread(job->forward))));
    real key = greater(dot_vec(normal, spread(KEY_LIGHT)), 0.0f);
    real fill = greater(dot_vec(normal, make_vec(0.7f, 0.35f, -0.6225f)), 0.0f);
    real gloss = greater(dot_vec(normal, make_vec(-0.2438f, -0.298f, -0.9229f)), 0.0f);
    for (int i = 0; i < 5; i++) gloss *= gloss;

    real open = 1.0f;
    if (channel.occluded) open = load_lanes(layers + PLANE_OCCLUSION * job->plane);
    real matt = open * (0.12f + 0.54f * key + 0.1f * fill - 0.2f * normal.z);
    gloss *= 0.16f * open;
    return moved(make_vec(gloss, gloss, gloss), matt, tint);
}

/* What a channel that is no surface adds, and how much of the background it covers. */
INLINE vec glow(const color_job *job, global const float *layers, global const float *maps,
                color_channel channel, real *cover)
{
    real value = load_lanes(layers);
    real n =
        pick(value > channel.black, windowed(value, channel.window_low, channel.window_half), 0.0f);
    if (channel.gamma != 1.0f && some(n > 0.0f))
        n = pick(n > 0.0f, exp2(channel.gamma * log2(greater(n, FLT_MIN))), 0.0f);
    *cover = greater(n, *cover);
    if (channel.occluded) n *= load_lanes(layers + PLANE_OCCLUSION * job->plane);
    if (channel.paint == PAINT_TINT) return scaled(spread(channel.tint), n);
    if (channel.paint == PAINT_MAP) {
        real found = pick(value == value, 1.0f, 0.0f);
        *cover = greater(found * channel.tint.w, *cover);
        return scaled(through_map(maps + channel.map, n), found);
    }
    real depth = load_lanes(layers + PLANE_DEPTH * job->plane);
    return scaled(through_map(maps + channel.map, (depth - job->depth_near) * job->depth_scale), n);
}

/* Evenly spread from 0 to 1, and far apart for neighbouring labels. */
INLINE real scatter(bits label, uint step)
{
    return to_real(label * step >> 8) * (1.0f / (1 << 24));
}

INLINE real hue_part(real hue, float turn)
{
    hue += turn;
    return within(fabs(6.0f * (hue - round_down(hue)) - 3.0f) - 1.0f, 0.0f, 1.0f);
}

/* Hue, saturation and brightness each step round by another irrational share. */
INLINE vec label_color(real value)
{
    bits label = value > LAST_PLAIN_LABEL ? as_bits(value) : to_bits(within(value, 0.0f, 1e9f));
    real hue = scatter(label, 2654435769u), pale = 0.1f + 0.35f * scatter(label, 3242174889u);
    vec pure = make_vec(hue_part(hue, 0.0f), hue_part(hue, 2.0f / 3), hue_part(hue, 1.0f / 3));
    return scaled(moved(make_vec(pale, pale, pale), 1.0f - pale, pure),
                  1.0f - 0.25f * scatter(label, 1779033704u));
}

INLINE void lay_labels(const color_job *job, global const float *layers, color_channel channel,
                       vec *rgb, real *cover)
{
    real label = load_lanes(layers), opacity = pick(label > 0.0f, channel.tint.w, 0.0f);
    vec color = label_color(label);
    if (channel.paint == PAINT_OUTLINES)
        opacity *= load_lanes(layers + PLANE_OCCLUSION * job->plane);
    else if (channel.occluded)
        color = lit(job, layers, channel, color);
    vec under = make_vec(lesser(rgb->x, 1.0f), lesser(rgb->y, 1.0f), lesser(rgb->z, 1.0f));
    *rgb = pick_vec(label > 0.0f, moved(scaled(under, 1.0f - opacity), opacity, color), *rgb);
    *cover += pick(label > 0.0f, opacity, 0.0f) * (1.0f - *cover);
}

INLINE bits level_of(real part, float top)
{
    return to_bits(to_whole(within(part, 0.0f, 1.0f) * top + 0.5f));
}

INLINE void store_pixels(global uint *pixels, int at, int depth, vec rgb, real alpha)
{
    float top = (1 << depth) - 1;
    bits low = level_of(rgb.x, top) | level_of(rgb.y, top) << (uint)depth;
    bits high = level_of(rgb.z, top) | level_of(alpha, top) << (uint)depth;
    if (depth == 8)
        store_lanes(low | high << 16, pixels + at);
    else
        store_lanes(to_long_bits(low) | to_long_bits(high) << 32, (global ulong *)pixels + at);
}

kernel void color(global const float *layers, global const color_channel *channels,
                  global const float *maps, global uint *pixels, color_job job)
{
    int x = LANES * get_global_id(0), y = get_global_id(1), at = y * job.row + x;
    if (x >= job.width || y >= job.height) return;

    vec rgb = make_vec(0.0f, 0.0f, 0.0f), surface = rgb;
    real cover = 0.0f, nearest = INFINITY;
    for (int c = 0; c < job.channels; c++) {
        global const float *own = layers + channels[c].layers + at;
        if (channels[c].paint > PAINT_SURFACE) continue;
        if (channels[c].paint < PAINT_SURFACE) {
            rgb = moved(rgb, 1.0f, glow(&job, own, maps, channels[c], &cover));
            continue;
        }
        real depth = load_lanes(own + PLANE_DEPTH * job.plane) - channels[c].head_start;
        mask in_front = depth < nearest;
        if (!some(in_front)) continue;
        vec tint = channels[c].is_labels ? label_color(load_lanes(own)) : spread(channels[c].tint);
        surface = pick_vec(in_front, lit(&job, own, channels[c], tint), surface);
        nearest = lesser(depth, nearest);
    }
    real solid = pick(nearest < INFINITY, 1.0f, 0.0f);
    if (job.lit >= 0) {
        global const float *own = layers + job.lit + at;
        real opacity = greater(load_lanes(own), 0.0f);
        surface = moved(pick_vec(opacity > 0.0f, three_planes(&job, own), make_vec(0, 0, 0)),
                        1.0f - opacity, surface);
        solid += opacity * (1.0f - solid);
    }
    cover = lesser(greater(largest_part(rgb), cover), 1.0f);
    cover += solid * (1.0f - cover);
    if (job.inverted) {
        vec left = moved(moved(surface, cover - solid, make_vec(1.0f, 1.0f, 1.0f)), -1.0f, rgb);
        rgb = make_vec(greater(left.x, 0.0f), greater(left.y, 0.0f), greater(left.z, 0.0f));
    } else {
        rgb = moved(rgb, 1.0f, surface);
    }
    for (int c = 0; c < job.channels; c++) {
        if (channels[c].paint == PAINT_LABELS || channels[c].paint == PAINT_OUTLINES)
            lay_labels(&job, layers + channels[c].layers + at, channels[c], &rgb, &cover);
    }

    if (job.background.w > 0.0f)
        store_pixels(pixels, at, job.bits, moved(rgb, 1.0f - cover, spread(job.background)), 1.0f);
    else
        store_pixels(pixels, at, job.bits, scaled(rgb, 1.0f / greater(cover, FLT_MIN)), cover);
}
