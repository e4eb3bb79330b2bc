/* A volume's value at any point, in either sampling form.
 *
 * IMAGE_FORM   the volume is a 3D image, not a buffer
 * FILTERED     the image's sampler interpolates; otherwise it is done here
 * NEAREST      no interpolation
 * SKEWED       the planes are those of a stage-scanned stack
 * GAPS         voxels may be NaN, infinite, or too large to subtract from each other
 * BIAS         what was added to signed voxels to store them unsigned */

#include "voxel_layout.h"

#include "lanes.cl"

#include "gather.cl"
#if IMAGE_FORM
#include "fetch_image.cl"
#else
#include "fetch_buffer.cl"
#endif

/* A weighted sum of voxels, and the weight of the finite ones among them. */
typedef struct {
    real sum, weight;
} mixture;

INLINE mixture one_voxel(real value)
{
#if GAPS
    mask present = fabs(value) <= FLT_MAX;
    mixture one = {pick(present, value, 0.0f), pick(present, 1.0f, 0.0f)};
#else
    mixture one = {value, 1.0f};
#endif
    return one;
}

INLINE mixture mixed(mixture a, mixture b, real share)
{
#if GAPS
    real half_step = share * (0.5f * b.sum - 0.5f * a.sum);
    a.sum = a.sum + half_step + half_step;
    a.weight += share * (b.weight - a.weight);
#else
    a.sum += share * (b.sum - a.sum);
#endif
    return a;
}

INLINE real value_of(mixture all)
{
#if GAPS
#ifdef GAPS_ADD_NOTHING
    return pick(all.weight >= 1.0f / 64, all.sum, NAN);
#endif
    /* A lone finite voxel reaches as far as a lone bright one is promised to show. */
    return pick(all.weight >= 1.0f / 32, all.sum / all.weight, NAN);
#else
    return all.sum;
#endif
}

INLINE mixture mix_row(VOXELS voxels, cursor at, vec share)
{
    real left, right;
    fetch_pair(voxels, at, &left, &right);
    return mixed(one_voxel(left), one_voxel(right), share.x);
}

INLINE mixture mix_plane(VOXELS voxels, const voxel_layout *layout, cursor at, vec share)
{
    return mixed(mix_row(voxels, at, share), mix_row(voxels, next_row(layout, at), share), share.y);
}

INLINE vec held(const voxel_layout *layout, vec p)
{
    return make_vec(within(p.x, layout->first.x, layout->last.x),
                    within(p.y, layout->first.y, layout->last.y),
                    within(p.z, layout->first.z, layout->last.z));
}

/* Halfway points are common, and rounding must not decide them. */
#define HALFWAY (0.5f - 1.0f / 1024)

INLINE real nearest_voxel(real place)
{
    return round_down(place + (1.0f - HALFWAY));
}

/* The voxel at or before a point, and how far the point lies towards the next ones. */
INLINE cursor locate(const voxel_layout *layout, vec p, vec *share)
{
    p = held(layout, p);
#if NEAREST
    p = make_vec(nearest_voxel(p.x), nearest_voxel(p.y), nearest_voxel(p.z));
#endif
    whole x = to_whole(p.x), y = to_whole(p.y), z = to_whole(p.z);
    *share = make_vec(p.x - to_real(x), p.y - to_real(y), p.z - to_real(z));
    return cursor_at(layout, x, y, z);
}

/* Samples that are locked to the planes of y or z often lie on one. */
INLINE real interpolate(VOXELS voxels, const voxel_layout *layout, cursor at, vec share,
                        bool on_centre)
{
    if (NEAREST || on_centre) return value_of(one_voxel(fetch(voxels, at))) - BIAS;
    mixture all = mix_row(voxels, at, share);
    bool between_rows = LANES == 1 || some(share.y > 0.0f);
    if (between_rows) all = mixed(all, mix_row(voxels, next_row(layout, at), share), share.y);
    if (some(share.z > 0.0f)) {
        at = next_plane(layout, at);
        mixture behind = mix_row(voxels, at, share);
        if (between_rows)
            behind = mixed(behind, mix_row(voxels, next_row(layout, at), share), share.y);
        all = mixed(all, behind, share.z);
    }
    return value_of(all) - BIAS;
}

/* A deskewed stack's sample mixes the points of two planes that lie nearest to it in the world.
 * Trilinear would mix voxels of the same index, which lie a whole step of the stage apart. */
#if defined(SKEWED) && !NEAREST
#define TAPS 2
#else
#define TAPS 1
#endif

/* A sample that is placed, and not yet fetched. A CPU is quicker if it places several first. */
typedef struct {
#if FILTERED
    vec texels[TAPS];
#else
    cursor at[TAPS];
    vec shares[TAPS];
#endif
    real second; /* the share of the second tap */
} probe_t;

INLINE void place_tap(const voxel_layout *layout, vec p, int tap, probe_t *probe)
{
#if FILTERED
    probe->texels[tap] = into_part(layout, in_texels(p));
#else
    probe->at[tap] = locate(layout, p, &probe->shares[tap]);
#endif
}

INLINE real tap_value(VOXELS voxels, const voxel_layout *layout, const probe_t *probe, int tap)
{
#if FILTERED
    return fetch_filtered(voxels, probe->texels[tap]) - BIAS;
#else
    vec share = probe->shares[tap];
#ifdef SKEWED
    share.z = 0.0f;
#endif
    return interpolate(voxels, layout, LANES == 1 ? probe->at[tap] : recalled(&probe->at[tap]),
                       share, false);
#endif
}

INLINE vec in_plane(const voxel_layout *layout, vec p, real k)
{
    return moved(make_vec(p.x, p.y, k), p.z - k, spread(layout->slant));
}

/* Any point is safe, NaN included. */
INLINE void place_probe(const voxel_layout *layout, vec p, probe_t *probe)
{
#ifdef SKEWED
    real z = within(p.z, layout->first.z, layout->last.z);
    real k = NEAREST ? nearest_voxel(z) : round_down(z);
    probe->second = z - k;
    if (TAPS == 2)
        place_tap(layout, in_plane(layout, p, lesser(k + 1.0f, layout->last.z)), TAPS - 1, probe);
    p = in_plane(layout, p, k);
#endif
    place_tap(layout, p, 0, probe);
}

INLINE real probed(VOXELS voxels, const voxel_layout *layout, const probe_t *probe)
{
    real first = tap_value(voxels, layout, probe, 0);
    if (TAPS == 1 || (LANES > 1 && !some(probe->second > 0.0f))) return first;
    return value_of(mixed(one_voxel(first), one_voxel(tap_value(voxels, layout, probe, TAPS - 1)),
                          probe->second));
}

INLINE real sample_at(VOXELS voxels, const voxel_layout *layout, vec p)
{
    probe_t probe;
    place_probe(layout, p, &probe);
    return probed(voxels, layout, &probe);
}

/* From a direction in voxel space to one along the planes and at right angles to them; and with
 * sign -1, back. */
INLINE vec unskewed(const voxel_layout *layout, vec v, float sign)
{
#ifdef SKEWED
    return moved(v, sign * v.z, spread(layout->slant));
#else
    return v;
#endif
}
