/* Picks voxels at regular strides. Rows of `values` are padded to whole lanes. */

#include "../common/sample.cl"

kernel void lattice(VOXELS voxels, global float *values, voxel_layout layout, int4 first,
                    int4 stride, int4 size)
{
    int4 at = (int4)(LANES * get_global_id(0), get_global_id(1), get_global_id(2), 0);
    if (at.x >= size.x || at.y >= size.y || at.z >= size.z) return;
    vec p = spread(convert_float4(first + at * stride));
    p.x += EACH_INDEX * stride.x;
    store_lanes(sample_at(voxels, &layout, p), values + (at.z * size.y + at.y) * size.w + at.x);
}
