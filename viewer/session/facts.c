#include "session/facts.h"

#include <string.h>

#include "session/hashes.h"

world_point frame_point(const spim_frame *frame, double across, double down, double depth)
{
    const spim_frame_info *info = spim_frame_describe(frame);
    world_point point;
    spim_frame_unproject(frame, (double[]){across * info->width, down * info->height, depth},
                         point.at);
    return point;
}

static double height_at(const spim_frame *frame, double depth)
{
    return bounds_diagonal(
        (bounds){frame_point(frame, 0.5, 0, depth), frame_point(frame, 0.5, 1, depth)});
}

facts facts_of(const spim_frame *frame)
{
    const spim_frame_geometry_info *g = spim_frame_geometry(frame);
    facts f = {.frame = frame,
               .inputs_key = inputs_hash(spim_frame_scene(frame)),
               .channel_count = (int)g->shape.c,
               .shape = {g->shape.x, g->shape.y, g->shape.z},
               .times = g->shape.t,
               .voxel_size = {g->voxel_size[0], g->voxel_size[1], g->voxel_size[2]},
               .calibrated = spim_frame_describe(frame)->calibrated,
               .whole = {point_of(g->whole_low), point_of(g->whole_high)},
               .cropped = {point_of(g->crop_low), point_of(g->crop_high)},
               .right = direction_of(g->right),
               .forward = direction_of(g->forward),
               .middle = frame_point(frame, 0.5, 0.5, 0),
               .field_height = height_at(frame, 0)};
    double growth = height_at(frame, f.field_height) / f.field_height - 1;
    if (g->perspective && growth > 0) f.perspective = atan(growth / 2) * 360 / M_PI;
    memcpy(f.matrices[0], g->modelview, sizeof g->modelview);
    memcpy(f.matrices[1], g->projection, sizeof g->projection);
    return f;
}

world_point facts_point(const facts *f, const double voxel[3])
{
    const spim_frame_geometry_info *g = spim_frame_geometry(f->frame);
    world_point point = point_of(g->voxel_corner);
    for (int i = 0; i < 9; i++) point.at[i % 3] += voxel[i / 3] * g->voxel_edges[i / 3][i % 3];
    return point;
}

static double triple_product(const double a[3], const double b[3], const double c[3])
{
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += a[i] * (b[(i + 1) % 3] * c[(i + 2) % 3] - b[(i + 2) % 3] * c[(i + 1) % 3]);
    return sum;
}

void facts_voxel(const facts *f, world_point point, double voxel[3])
{
    const spim_frame_geometry_info *g = spim_frame_geometry(f->frame);
    for (int axis = 0; axis < 3; axis++) point.at[axis] -= g->voxel_corner[axis];
    for (int axis = 0; axis < 3; axis++) {
        const double *one = g->voxel_edges[(axis + 1) % 3], *other = g->voxel_edges[(axis + 2) % 3];
        voxel[axis] =
            triple_product(point.at, one, other) / triple_product(g->voxel_edges[axis], one, other);
    }
}

const spim_frame_channel_info *facts_channel(const facts *f, int channel)
{
    return spim_frame_channel(f->frame, channel);
}

static phrase hex_of(const float rgb[3])
{
    return phrase_of("#%02lx%02lx%02lx", lroundf(255 * rgb[0]), lroundf(255 * rgb[1]),
                     lroundf(255 * rgb[2]));
}

/* The list of names has the plain colours first. */
phrase facts_color(const facts *f, int channel)
{
    phrase hex = hex_of(facts_channel(f, channel)->rgb);
    float ramp[3][3];
    for (int i = 0; spim_color_name(i) && !spim_color_sample(spim_color_name(i), ramp[0], 3, NULL);
         i++) {
        for (int part = 0; part < 3; part++)
            if (fabsf(2 * ramp[1][part] - ramp[2][part]) > 0.01f) return hex;
        if (strcmp(hex_of(ramp[2]).text, hex.text) == 0) return phrase_of("%s", spim_color_name(i));
    }
    return hex;
}

phrase facts_length(const facts *f, int axis, double length)
{
    double decimals = ceil(-log10(f->voxel_size[axis] / 2));
    return phrase_of("%.*f", (int)fmin(fmax(decimals, 0), 9), length);
}

phrase facts_time(const facts *f)
{
    const double seconds = f->frame ? spim_frame_geometry(f->frame)->time_s : NAN;
    if (!(fabs(seconds) < 1e15)) return (phrase){0};
    if (seconds < 600) return phrase_of("%.5g s", seconds);
    const long long whole = llround(seconds);
    return phrase_of("%lld:%02lld:%02lld", whole / 3600, whole / 60 % 60, whole % 60);
}

phrase facts_reduction(const int64_t factors[3])
{
    phrase text = {0};
    for (int axis = 0; axis < 3; axis++)
        text = phrase_of("%s%s%s%lld", text.text, axis ? " × " : "", factors[axis] > 1 ? "1/" : "",
                         (long long)factors[axis]);
    return text;
}
