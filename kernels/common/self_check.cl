/* The known-answer render: the maximum along one oblique ray for each pixel of a tiny picture,
 * through the same sampler as a real one. */

#include "sample.cl"

kernel void self_check(VOXELS voxels, global float *picture, voxel_layout layout, int side,
                       float4 stride)
{
    int2 corner = packet_corner();
    if (corner.x >= side || corner.y >= side) return;
    vec start = make_vec(0.25f * to_real(corner.x + PACKET_X),
                         0.25f * to_real(by_packet_row(corner.y, corner.y + 1)), 0.0f);
    real peak = -INFINITY;
    for (int k = 0; k < 4; k++) {
        vec p = moved(start, (float)k, spread(stride));
        peak = greater(sample_at(voxels, &layout, p), peak);
    }
    store_packet(peak, picture + corner.y * side + corner.x, side);
}
