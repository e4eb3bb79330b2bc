/* lit: CHANNELS volumes on one grid share a ray, and each absorbs and reflects light by its
 * transfer function. With SHADES that light is the studio's, and otherwise it is 1 everywhere.
 *
 * The mode brings its own traversal, since it takes steps and not samples. Steps end on whole
 * fractions of t, and at the ray's ends, so a cut face has no stripes. A brick takes the batches of
 * steps whose middle it owns. */
#include "lit_job.h"
#include "mode.cl"

#include "absorb.cl"
#include "color_map.cl"
#include "packet_bound.cl"

#include "lit_shade.cl"
#include "lit_transfer.cl"

#define OPAQUE (1.0f / 512)
#define WORTH_SHADING (1.0f / 32) /* less light waits for more, and is shaded with that */

/* Images cannot be held in an array. */
/* clang-format off */
#define EACH_CHANNEL(DO) \
    DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15)
/* clang-format on */
#define DECLARED(c) VOXELS voxels##c, global const voxel *grid##c,
#define PASSED(c) voxels##c, grid##c,

/* A GPU keeps a batch in registers. A CPU does best with short loops. */
#if LANES == 1 && FILTERED
#define OVER_BATCH _Pragma("unroll")
#else
#define OVER_BATCH _Pragma("unroll 1")
#endif

typedef struct {
    const cast_job *job;
    const lit_job *lit;
    global const lit_channel *channels;
    global const ushort *cells;
    ray_t ray;
    outlook_t outlook;
    real step_length;

    real x[CHANNELS][LIT_BATCH + 1]; /* the batch's positions in each window */
    uint dense;                      /* a bit for each that may absorb in some lane */
    real transmittance, thickness;
    vec light;
    real near_t, half_t, far_t;
    /* What is absorbed and not yet shaded: of each channel, and the sums of that times t, n, the
     * cap's share, the colour, and its largest part. */
    real waiting[CHANNELS], waiting_t, waiting_n, waiting_cap, waiting_top;
    vec waiting_color;
} state_t;

/* The corners of a cube. Unlike the middles of its faces, they smooth across each difference too,
 * which keeps coarse volumes free of terraces. */
#define CORNERS 8

INLINE void place_stencil(const state_t *state, vec p, probe_t probes[CORNERS])
{
    const voxel_layout *layout = &state->job->voxels;
    float4 radius = state->lit->radius;
#pragma unroll
    for (int i = 0; i < CORNERS; i++) {
        vec way = make_vec(i & 1 ? radius.x : -radius.x, i & 2 ? radius.y : -radius.y,
                           i & 4 ? radius.z : -radius.z);
        place_probe(layout, moved(p, 1.0f, unskewed(layout, way, -1.0f)), &probes[i]);
    }
}

/* Adds a channel's share of the rise of its windowed value along each axis. */
INLINE void add_rise(VOXELS voxels, const state_t *state, int c, const probe_t probes[CORNERS],
                     real share, vec *rise)
{
    if (!some(share > 0.02f)) return;
    global const lit_channel *own = state->channels + c;
    real x[CORNERS];
    OVER_BATCH for (int i = 0; i < CORNERS; i++)
    {
        real value = probed(voxels, &state->job->voxels, &probes[i]);
        x[i] = within((0.5f * value - own->half_low) * own->twice_scale, -2.0f, 1e4f);
    }
    real a = x[7] - x[0], b = x[1] - x[6], c2 = x[2] - x[5], d = x[4] - x[3];
    *rise = moved(*rise, pick(share > 0.02f, 0.25f * share, 0.0f),
                  make_vec(a + b - c2 - d, a - b + c2 - d, a - b - c2 + d));
}

INLINE real all_waiting(const state_t *state)
{
    real sum = 0.0f;
    for (int c = 0; c < CHANNELS; c++) sum += state->waiting[c];
    return sum;
}

INLINE void shade_waiting(EACH_CHANNEL(DECLARED) state_t *state)
{
    real weight = all_waiting(state), per_weight = 1.0f / greater(weight, 1e-30f), gloss;
    real t = state->waiting_t * per_weight;
    /* A lane with nothing waiting stays beside the others, to share their cache lines. */
    t = pick(weight > 0.0f, t, least_lane(pick(weight > 0.0f, t, FAR)));
    vec p = point_at(&state->ray, t), rise = make_vec(0.0f, 0.0f, 0.0f);
    probe_t probes[CORNERS];
    place_stencil(state, p, probes);
#define ADD_RISE(c)   \
    if (c < CHANNELS) \
        add_rise(voxels##c, state, c, probes, state->waiting[c % CHANNELS] * per_weight, &rise);
    EACH_CHANNEL(ADD_RISE)

    vec light =
        studio_light(state->cells, state->lit, &state->outlook, p, state->waiting_cap * per_weight,
                     state->waiting_n * per_weight, rise, &gloss);
    vec color = state->waiting_color, sum = state->light;
    /* A mixture of colours is as bright as its parts. */
    if (CHANNELS > 1)
        color = scaled(color, state->waiting_top / greater(largest_part(color), 1e-30f));
    gloss *= weight;
    sum = make_vec(sum.x + color.x * light.x + gloss, sum.y + color.y * light.y + gloss,
                   sum.z + color.z * light.z + gloss);
    state->light = pick_vec(weight > 0.0f, sum, state->light);
    for (int c = 0; c < CHANNELS; c++) state->waiting[c] = 0.0f;
    state->waiting_t = state->waiting_n = state->waiting_cap = state->waiting_top = 0.0f;
    state->waiting_color = make_vec(0.0f, 0.0f, 0.0f);
}

/* For matter of an optical thickness that lies evenly from t0 to t1. */
INLINE void find_depths(state_t *state, real t0, real t1, real thickness)
{
    real before = state->thickness, after = before + thickness, rate = (t1 - t0) / thickness;
    state->near_t = pick((before < NEAR_THICKNESS) & (after >= NEAR_THICKNESS),
                         t0 + (NEAR_THICKNESS - before) * rate, state->near_t);
    state->half_t = pick((before < HALF_THICKNESS) & (after >= HALF_THICKNESS),
                         t0 + (HALF_THICKNESS - before) * rate, state->half_t);
    state->far_t = pick((before < FAR_THICKNESS) & (thickness > 0.0f),
                        lesser(t0 + (FAR_THICKNESS - before) * rate, t1), state->far_t);
    state->thickness = after;
}

/* The step from t0 to t1, which lies between positions i and i + 1 of a batch. */
INLINE void take_step(state_t *state, int i, real t0, real t1)
{
    real(*x)[LIT_BATCH + 1] = state->x;
    real parts[CHANNELS], sum = 0.0f, clear = 1.0f;
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        sum += parts[c] = extinction(state->channels + c, x[c][i], x[c][i + 1], &clear);
    real thickness = sum * (t1 - t0) * state->step_length;
    real stopped = state->transmittance * absorbed(thickness);
    state->transmittance -= stopped;
    if (state->lit->finds_depths) find_depths(state, mix_of(t0, t1, clear), t1, thickness);

    /* About where in the step it is absorbed, on the mean. */
    real middle = clear + (1.0f - clear) / (2.0f + 0.5f * thickness);
    real t = mix_of(t0, t1, middle);
    state->waiting_t += stopped * t;
    if (SHADES) state->waiting_cap += stopped * cap_share(&state->outlook, t - state->ray.enter);
#pragma unroll
    for (int c = 0; c < CHANNELS; c++) {
        global const lit_channel *own = state->channels + c;
        real share = CHANNELS == 1 ? stopped : stopped * (parts[c] / greater(sum, 1e-30f));
        real n = mix_of(x[c][i], x[c][i + 1], middle);
        n = within(GAPS ? pick(n == n, n, greater(x[c][i], greater(x[c][i + 1], 0.0f))) : n, 0.0f,
                   1.0f);
        vec color = own->tint.w > 0.0f ? through_map(own->map, n) : spread(own->tint);
        state->waiting[c] += share;
        state->waiting_n += share * n;
        if (CHANNELS > 1) state->waiting_top += share * largest_part(color);
        state->waiting_color = moved(state->waiting_color, share, color);
    }
}

INLINE void fetch_positions(VOXELS voxels, state_t *state, int c, const probe_t *probes, int first)
{
    global const lit_channel *own = state->channels + c;
    state->x[c][0] = state->x[c][LIT_BATCH];
    OVER_BATCH for (int i = LANES == 1 ? 0 : first; i <= LIT_BATCH; i++)
    {
        if (i < first) continue;
        real value = probed(voxels, &state->job->voxels, &probes[i]);
        state->dense |= (uint)some(value > own->clear) << i;
        state->x[c][i] = position_of(own, value);
    }
}

/* With `goes_on`, it begins where the last ended. */
INLINE void take_batch(EACH_CHANNEL(DECLARED) state_t *state, real from, bool goes_on)
{
    const ray_t *ray = &state->ray;
    const float gap = state->lit->batch / LIT_BATCH;
    real t[LIT_BATCH + 1];
    probe_t probes[LIT_BATCH + 1];
    OVER_BATCH for (int i = 0; i <= LIT_BATCH; i++)
    {
        t[i] = within(from + i * gap, ray->enter, ray->leave);
        if (i >= goes_on)
            place_probe(&state->job->voxels,
                        point_at(ray, pick(ray->enter < ray->leave, t[i], from)), &probes[i]);
    }
    state->dense = goes_on ? state->dense >> LIT_BATCH : 0;
#define FETCH(c) \
    if (c < CHANNELS) fetch_positions(voxels##c, state, c % CHANNELS, probes, goes_on);
    EACH_CHANNEL(FETCH)

    mask counts = owns(ray, from + LIT_BATCH / 2 * gap) & (state->transmittance > OPAQUE) &
                  (t[0] < t[LIT_BATCH]);
    if (!state->dense || !some(counts)) return;
    OVER_BATCH for (int i = 0; i < LIT_BATCH; i++) if (LANES == 1 || state->dense >> i & 3)
        take_step(state, i, pick(counts, t[i], 0.0f), pick(counts, t[i + 1], 0.0f));
}

INLINE mask may_absorb(global const voxel *const *grids, const state_t *state, real from,
                       bool is_wide)
{
    mask dense = 0;
    for (int c = 0; c < CHANNELS; c++)
        dense |= (is_wide ? wide_bound(grids[c], state->job, &state->ray, from)
                          : fine_bound(grids[c], state->job, &state->ray, from)) >
                 state->channels[c].clear;
    return dense;
}

/* Moves on to the next segment that may absorb. *left counts those of a stretch that is known to.
 */
INLINE bool seek_matter(global const voxel *const *grids, const state_t *state, real first,
                        real last, real *from, int *left)
{
    for (;;) {
        mask is_open = (*from < last) & (state->transmittance > OPAQUE);
        if (!some(is_open)) return false;
        if (!*left && !some(is_open & may_absorb(grids, state, *from, true))) {
            *from += STRETCH;
            continue;
        }
        *left = (*left ? *left : SEGMENTS) - 1;
        if (some(is_open & (*from + FINE_CELL > first) & may_absorb(grids, state, *from, false)))
            return true;
        *from += FINE_CELL;
    }
}

INLINE void traverse(EACH_CHANNEL(DECLARED) state_t *state)
{
#define LISTED(c) grid##c,
    global const voxel *const grids[] = {EACH_CHANNEL(LISTED)};
    const ray_t *ray = &state->ray;
    real first = greater(ray->own_enter - 1.0f, ray->enter);
    real last = lesser(ray->own_leave + 1.0f, ray->leave);
    real from = segment_start(state->job, ray, FINE_CELL, least_lane(first));
    real reached = NAN;
    float done = FINE_CELL;
    from -= FINE_CELL;
    /* One loop, so that shading is compiled once, and a GPU's rays stay in step. */
    for (int left = 0, has_more = true; has_more; done += state->lit->batch) {
        if (done >= FINE_CELL || !some(state->transmittance > OPAQUE)) {
            from += FINE_CELL;
            done = 0.0f;
            has_more = seek_matter(grids, state, first, last, &from, &left);
        }
        if (has_more)
            take_batch(EACH_CHANNEL(PASSED) state, from + done, some(reached == from + done));
        reached = from + done + state->lit->batch;
        if (SHADES && some(all_waiting(state) > (has_more ? WORTH_SHADING : 0.0f)))
            shade_waiting(EACH_CHANNEL(PASSED) state);
    }
}

kernel void cast(EACH_CHANNEL(DECLARED) global const float4 *cuts, global float *layers,
                 global const lit_channel *channels, global const ushort *cells, cast_job job,
                 lit_job lit)
{
    int2 corner = packet_corner();
    if (corner.x >= job.width || corner.y >= job.height) return;

    const ray_t rays = rays_at(&job, cuts, corner);
    state_t state = {&job, &lit, channels, cells, rays};
    const ray_t *ray = &state.ray;
    state.transmittance = 1.0f;
    state.near_t = state.half_t = state.far_t = NAN;
    mask hit = ray->enter < ray->leave;
    if (some(hit)) {
        state.step_length = pick(hit, step_length(&job, ray), 0.0f);
        if (SHADES) state.outlook = outlook_of(&job, &lit, ray);
        traverse(EACH_CHANNEL(PASSED) & state);
    }

    vec color = SHADES ? state.light : state.waiting_color;
    const real planes[MOST_PLANES] = {pick(hit, 1.0f - state.transmittance, NAN),
                                      depth_at(&job, ray, state.half_t),
                                      color.x,
                                      color.y,
                                      color.z,
                                      depth_at(&job, ray, state.near_t),
                                      depth_at(&job, ray, state.far_t)};
    layers += job.target + corner.y * job.target_row + corner.x;
#pragma unroll
    for (int i = 0; i < MOST_PLANES; i++)
        store_packet(planes[i], layers + i * job.target_plane, job.target_row);
}
