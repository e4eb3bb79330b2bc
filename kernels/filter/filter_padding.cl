/* Giving values to voxels that are no data. Both kernels change `out` in place. */

/* The table has a start and a stop along x for each row of the input's tile. */
kernel void fill_spans(global const uchar *in, global const uchar *other, global uchar *out,
                       global const uchar *tables, filter_frame frame)
{
    TAKE_ROW(y, z);
    int2 span = TABLE(int2)[(z - frame.low.z) * (frame.high.y - frame.low.y) + y - frame.low.y];
    int stop = min(span.y, frame.stop.x);
    EACH_SPAN(x)
    {
        if (x >= stop || x + LAST_LANE < span.x) continue;
        if (x >= span.x)
            store_cells(ROW(out, y, z), x, stop, fill_of(&frame));
        else
            for (int at = x; at < min(x + SPAN, stop); at += LANE_STEP)
                if (at >= span.x) ((global STORED *)ROW(out, y, z))[at] = (STORED)frame.fill;
    }
}

#if KEY_BYTES == 1
INLINE bool is_known(row_t mask, long pitch, int2 limits, int step)
{
    return step >= limits.x && step < limits.y && mask[step * pitch];
}

/* `in` and `other` are masks. A voxel that only `other` has takes its mirror image in the nearest
 * edge of `in` along x or y, or the voxel at that edge if the image is missing too. */
kernel void mirror(FILTER_ARGUMENTS, int is_along_x, int voxel_bytes)
{
    TAKE_ROW(y, z);
    row_t known = ROW(in, y, z), reached = ROW(other, y, z);
    long mask_pitch = is_along_x ? 1 : frame.in.row;
    long pitch = is_along_x ? voxel_bytes : frame.out.row;
    EACH_SPAN(first)
    for (int x = first; x < min(first + SPAN, frame.stop.x); x += LANE_STEP) {
        if (known[x] >= reached[x]) continue;
        int2 limits = is_along_x ? (int2)(frame.low.x - x, frame.high.x - x)
                                 : (int2)(frame.low.y - y, frame.high.y - y);
        int step = -1;
        while (!is_known(known + x, mask_pitch, limits, step)) step = step < 0 ? -step : -step - 1;
        int image = 2 * step + (step < 0 ? 1 : -1);
        if (is_known(known + x, mask_pitch, limits, image)) step = image;
        global uchar *voxel = ROW(out, y, z) + (long)x * voxel_bytes;
        for (int i = 0; i < voxel_bytes; i++) voxel[i] = voxel[step * pitch + i];
    }
}
#endif
