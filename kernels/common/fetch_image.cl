/* Voxels of a volume that lies in a 3D image. */

#define VOXELS read_only image3d_t

constant sampler_t nearest_sampler =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t linear_sampler =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

/* Integers are stored as fractions of 1, as only those can be filtered. Adding and removing a
 * large number rounds them to the 16 bits that texture units keep, so whole values come back
 * exactly. */
INLINE float from_texel(float4 texel)
{
#if VOXEL_BYTES == 1
    return (texel.x * 255.0f + 49152.0f) - 49152.0f;
#elif VOXEL_BYTES == 2
    return (texel.x * 65535.0f + 12582912.0f) - 12582912.0f;
#else
    return texel.x;
#endif
}

typedef int4 cursor;

INLINE cursor cursor_at(const voxel_layout *layout, int x, int y, int z)
{
    return (int4)(x, y, z, 0) - convert_int4(layout->origin);
}

INLINE cursor recalled(const cursor *stored)
{
    return *stored;
}

INLINE cursor next_row(const voxel_layout *layout, cursor at)
{
    return at + (int4)(0, 1, 0, 0);
}

INLINE cursor next_plane(const voxel_layout *layout, cursor at)
{
    return at + (int4)(0, 0, 1, 0);
}

INLINE float fetch(VOXELS voxels, cursor at)
{
    return from_texel(read_imagef(voxels, nearest_sampler, at));
}

INLINE void fetch_pair(VOXELS voxels, cursor at, float *left, float *right)
{
    *left = fetch(voxels, at);
    *right = fetch(voxels, at + (int4)(1, 0, 0, 0));
}

/* For the sampler, voxel i has its centre at i + 0.5. */
INLINE vec in_texels(vec p)
{
    return make_vec(p.x + 0.5f, p.y + 0.5f, p.z + 0.5f);
}

/* From the whole volume's texels to the nearest that may be read in the image. It rounds nothing,
 * so a sample is the same wherever the stored box begins. */
INLINE vec into_part(const voxel_layout *layout, vec texel)
{
    vec low = in_texels(spread(layout->first)), high = in_texels(spread(layout->last));
    return make_vec(within(texel.x, low.x, high.x) - layout->origin.x,
                    within(texel.y, low.y, high.y) - layout->origin.y,
                    within(texel.z, low.z, high.z) - layout->origin.z);
}

INLINE float fetch_filtered(VOXELS voxels, vec texel)
{
    return from_texel(
        read_imagef(voxels, linear_sampler, (float4)(texel.x, texel.y, texel.z, 0.0f)));
}
