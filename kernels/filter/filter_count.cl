/* Histograms of keys. */

/* Counts keys into bins: (key - origin) >> shift, or, with a shift of -1, the last of the table's
 * edges that the key reaches. An item takes `rows` rows of every plane, and has a row of `other`
 * to count in; on a GPU, it shares that with the items beside it. With `is_masked`, only
 * voxels count at which `out` is not 0. */
kernel void count(global const uchar *in, global uchar *other, global const uchar *out,
                  global const uchar *tables, filter_frame frame, int rows, int bins, int shift,
                  int is_masked)
{
    int first = frame.first.y + rows * (int)get_global_id(1),
        stop = min(first + rows, frame.stop.y);
    global uint *counts = (global uint *)ROW(other, (int)get_global_id(1), 0);
    global const ulong *edges = TABLE(ulong);
    KEY origin = (KEY)edges[0];
    for (int z = frame.first.z; z < frame.stop.z; z++)
        for (int y = first; y < stop; y++) EACH_SPAN(x)
            {
                LANES_OF(KEY) keys = {enter(&frame, load_cells(ROW(in, y, z), x))};
                for (int i = 0; i < LANES && x + i * LANE_STEP < frame.stop.x; i++) {
                    KEY key = keys.at[i];
                    if (key < origin || key > (KEY)edges[shift < 0 ? bins : 1]) continue;
                    if (is_masked && !ROW(out, y, z)[x + i * LANE_STEP]) continue;
                    int bin = shift < 0 ? 0 : (int)((key - origin) >> shift);
                    for (int step = bins / 2; step && shift < 0; step /= 2)
                        bin += key >= (KEY)edges[bin + step] ? step : 0;
                    if (LANE_STEP == 1)
                        counts[bin]++;
                    else
                        atomic_inc(counts + bin);
                }
            }
}
