/* When a CPU sweeps its rays, as kernels/render/sweep.cl describes, and the geometry of that. */
#include "render/rays.h"

#define FEWEST_RAYS_A_POST 0.25 /* with fewer, too many lanes stay empty */
#define MOST_RAYS_A_POST 16384.0
#define WIDEST_GAP 16.0  /* voxels from one ray to the next */
#define MOST_SHEAR 16.0  /* 1 / sine of the angle between rows and columns of rays */
#define FARTHEST 16384.0 /* voxels; floats hold a position to 1/512 of one up to here */

enum { RAYS_A_TILE = 2048 }; /* so that a magnified picture still has work for many cores */

static bool is_zero(cl_float4 v)
{
    return v.s[0] == 0 && v.s[1] == 0 && v.s[2] == 0;
}

/* As make_steps in kernels/render/steps.cl chooses it. */
static int locked_axis(const cast_job *job)
{
    float claims[3];
    for (int axis = 0; axis < 3; axis++)
        claims[axis] = fabsf(job->direction.s[axis] * job->preference.s[axis]);
    return claims[2] >= fmaxf(claims[0], claims[1]) ? 2 : claims[0] >= claims[1] ? 0 : 1;
}

static double slope_along(const cast_job *job, const sweep_job *sweep, int side)
{
    return (double)job->direction.s[sweep->axes.s[side]] / job->direction.s[sweep->axes.s[2]];
}

/* Slides a point or a step along the rays into plane 0. */
static cl_float2 in_plane_0(const cast_job *job, const sweep_job *sweep, cl_float4 v)
{
    const cl_int *axes = sweep->axes.s;
    return (cl_float2){{(float)(v.s[axes[0]] - v.s[axes[2]] * slope_along(job, sweep, 0)),
                        (float)(v.s[axes[1]] - v.s[axes[2]] * slope_along(job, sweep, 1))}};
}

static double length_of(cl_float2 v)
{
    return hypot((double)v.s[0], (double)v.s[1]);
}

static cl_int2 tile_for(double rays_a_post)
{
    int width = TILE_WIDTH, height = TILE_HEIGHT;
    while (width * height * rays_a_post > RAYS_A_TILE && height > 1)
        if (width > 8 && width > 2 * height)
            width /= 2;
        else
            height /= 2;
    return (cl_int2){{width, height}};
}

bool spim_sweep_plan(const spim_voxel_space *space, const cast_job *job, sweep_job *sweep)
{
    if (spim_voxels_lanes(space->volume->voxels.memory->device) == 1 ||
        space->instance->is_skewed || space->channel->mode->is_plane ||
        !is_zero(job->direction_u) || !is_zero(job->direction_v))
        return false;

    static const cl_int4 orders[3] = {{{2, 1, 0}}, {{0, 2, 1}}, {{0, 1, 2}}};
    *sweep = (sweep_job){.axes = orders[locked_axis(job)]};
    sweep->origin = in_plane_0(job, sweep, job->origin);
    sweep->per_u = in_plane_0(job, sweep, job->origin_u);
    sweep->per_v = in_plane_0(job, sweep, job->origin_v);
    for (int side = 0; side < 2; side++) {
        double slope = slope_along(job, sweep, side);
        sweep->per_plane.s[side] = fabs(slope) < 1e-6 ? 0 : (float)slope;
    }
    const cl_float *u = sweep->per_u.s, *v = sweep->per_v.s;
    double area = (double)u[0] * v[1] - (double)u[1] * v[0], rays_a_post = 1 / fabs(area);
    double slope = length_of(sweep->per_plane), last_plane = job->box_high.s[sweep->axes.s[2]];
    /* The stage needs that. parts_between_planes gives two from a slope of 1e-3. */
    bool has_two_samples_a_plane = slope > 2e-3;
    bool fills_lanes = rays_a_post >= FEWEST_RAYS_A_POST && rays_a_post <= MOST_RAYS_A_POST &&
                       length_of(sweep->per_u) + length_of(sweep->per_v) <= WIDEST_GAP;
    bool is_precise = length_of(sweep->origin) <= FARTHEST && slope * last_plane <= FARTHEST;
    /* A tile searches a rectangle of the picture for its rays. */
    bool is_compact = length_of(sweep->per_u) * length_of(sweep->per_v) * rays_a_post <= MOST_SHEAR;
    if (!has_two_samples_a_plane || !fills_lanes || !is_precise || !is_compact) return false;

    sweep->to_u = (cl_float2){{(float)(v[1] / area), (float)(-v[0] / area)}};
    sweep->to_v = (cl_float2){{(float)(-u[1] / area), (float)(u[0] / area)}};
    sweep->tile = tile_for(rays_a_post);
    return true;
}

spim_range spim_sweep_cover(sweep_job *sweep, const cast_job *job)
{
    int64_t gaps = job->gap_rows ? (job->height - 1 + job->run_phase) / job->run_rows : 0;
    double last_u = job->width - 1, last_v = (double)(job->height - 1 + gaps * job->gap_rows);
    spim_range range = {.group = {1, 1}};
    for (int side = 0; side < 2; side++) {
        double per_u = sweep->per_u.s[side], per_v = sweep->per_v.s[side];
        double first = sweep->origin.s[side] + job->first_u * per_u + job->first_v * per_v;
        double low = floor(first + fmin(last_u * per_u, 0) + fmin(last_v * per_v, 0));
        double high = ceil(first + fmax(last_u * per_u, 0) + fmax(last_v * per_v, 0));
        sweep->first_post.s[side] = (cl_int)low;
        range.items[side] = spim_ceil_div((int64_t)(high - low) + 1, sweep->tile.s[side]);
    }
    return range;
}
