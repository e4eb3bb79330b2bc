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

/* The voxel at or before a point, and how far the point lies towards the next ones. */
INLINE cursor locate(const voxel_layout *layout, vec p, vec *share)
{
    p = held(layout, p);
#if NEAREST
    /* Halfway points are common, and rounding must not decide them. */
    const float up = 0.5f + 1.0f / 1024;
    p = make_vec(round_down(p.x + up), round_down(p.y + up), round_down(p.z + up));
#endif
    whole x = to_whole(p.x), y = to_whole(p.y), z = to_whole(p.z);
    *share = make_vec(p.x - to_real(x), p.y - to_real(y), p.z - to_real(z));
    return cursor_at(layout, x, y, z);
}

INLINE real interpolate(VOXELS voxels, const voxel_layout *layout, cursor at, vec share,
                        bool on_centre)
{
    mixture all;
    if (NEAREST || on_centre)
        all = one_voxel(fetch(voxels, at));
    else {
        all = mix_plane(voxels, layout, at, share);
        /* Samples that are locked to the planes of z often lie on one. */
        if (some(share.z > 0.0f))
            all = mixed(all, mix_plane(voxels, layout, next_plane(layout, at), share), share.z);
    }
    return value_of(all) - BIAS;
}

INLINE real trilinear(VOXELS voxels, const voxel_layout *layout, vec p)
{
#if FILTERED
    return fetch_filtered(voxels, into_part(layout, in_texels(p))) - BIAS;
#else
    vec share;
    cursor at = locate(layout, p, &share);
    return interpolate(voxels, layout, at, share, false);
#endif
}

#ifdef SKEWED

/* At the point of plane k that lies nearest to p in the world. */
INLINE real in_plane(VOXELS voxels, const voxel_layout *layout, vec p, real k)
{
    return trilinear(voxels, layout, moved(make_vec(p.x, p.y, k), p.z - k, spread(layout->slant)));
}

/* Trilinear would mix voxels of the same index, which lie a whole step of the stage apart. */
INLINE real sample_at(VOXELS voxels, const voxel_layout *layout, vec p)
{
    real z = within(p.z, layout->first.z, layout->last.z);
    if (NEAREST) return in_plane(voxels, layout, p, nearest_whole(z + 1.0f / 1024));
    real k = round_down(z), share = z - k;
    real next = lesser(k + 1.0f, layout->last.z);
    return value_of(mixed(one_voxel(in_plane(voxels, layout, p, k)),
                          one_voxel(in_plane(voxels, layout, p, next)), share));
}

#else

/* Any point is safe, NaN included. */
INLINE real sample_at(VOXELS voxels, const voxel_layout *layout, vec p)
{
    return trilinear(voxels, layout, p);
}

#endif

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
