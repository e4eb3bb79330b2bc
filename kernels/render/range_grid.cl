/* Builds the range grid: the largest voxel of each cell, or with MINIMUM the smallest. Cell i
 * holds voxels FINE_CELL * i to FINE_CELL * (i + 1), both included, so that it bounds all the
 * values between them; and `reach` more on each side, for the samples of a deskewed stack.
 *
 * A wide cell joins fine ones, and takes in half a stretch more on all sides. */

#include "cast_job.h"

#include "../common/sample.cl"

#if VOXEL_BYTES == 4
#define HIGHEST INFINITY
#define LOWEST (-INFINITY)
#else
#define HIGHEST ((1 << 8 * VOXEL_BYTES) - 1)
#define LOWEST 0
#endif

#if MINIMUM
#define NOTHING HIGHEST
#define BEATS <
#else
#define NOTHING LOWEST
#define BEATS >
#endif

/* For scalars and vectors alike. */
#if GAPS
#define EXTREME(next, so_far) ((fabs(next) <= FLT_MAX) & (next BEATS so_far) ? next : so_far)
#else
#define EXTREME(next, so_far) (next BEATS so_far ? next : so_far)
#endif

INLINE int cell_index(int4 cells, int x, int y, int z)
{
    return cells.w + (z * cells.y + y) * cells.x + x;
}

#if LANES == 8

#if VOXEL_BYTES == 1
typedef uchar16 voxel16;
#elif VOXEL_BYTES == 2
typedef ushort16 voxel16;
#else
typedef float16 voxel16;
#endif

#define RUN 512 /* cells */

/* The extremes of `count` columns, and of up to 15 more. Rows are read one after the other, which
 * is what memory is quickest at. */
INLINE void join_rows(VOXELS voxels, const voxel_layout *layout, int planes, int rows, int count,
                      voxel16 *columns)
{
    for (int i = 0; 16 * i < count; i++) columns[i] = NOTHING;
    for (int k = 0; k < planes; k++)
        for (int j = 0; j < rows; j++) {
            VOXELS row = voxels + k * layout->plane + j * layout->row;
            for (int i = 0; 16 * i < count; i++) {
                voxel16 next = vload16(i, row);
                columns[i] = EXTREME(next, columns[i]);
            }
        }
}

/* A work item takes a row of cells. Voxels past the end of a row, which are padding or the next
 * row's, can only make a bound looser. */
kernel void fine_cells(VOXELS voxels, global voxel *grid, voxel_layout layout, int4 cells,
                       int4 reach, int first_z)
{
    int y = get_global_id(1), z = first_z + get_global_id(2);
    if (y >= cells.y) return;
    int4 size = convert_int4(layout.last) + 1;
    int top = max(FINE_CELL * y - reach.y, 0);
    int rows = min(FINE_CELL * (y + 1) + 1 + reach.y, size.y) - top;
    int planes = min(FINE_CELL + 1, size.z - FINE_CELL * z);
    voxels += FINE_CELL * z * layout.plane + top * layout.row;
    grid += cell_index(cells, 0, y, z);

    for (int first = 0; first < cells.x; first += RUN) {
        int count = min(RUN, cells.x - first);
        voxel16 columns[FINE_CELL * RUN / 16 + 1];
        join_rows(voxels + FINE_CELL * first, &layout, planes, rows,
                  FINE_CELL * ((count + 3) & ~3) + 1, columns);
        for (int x = 0; x < count; x += 4) {
            voxel16 own = columns[x / 4], one_on = vload16(x / 4, (const voxel *)columns + 1);
            own = EXTREME(one_on, own);
            own.lo = EXTREME(own.even, own.odd);
            own.lo.lo = EXTREME(own.lo.even, own.lo.odd);
            voxel four[4];
            vstore4(own.lo.lo, 0, four);
            for (int i = 0; i < min(4, count - x); i++) grid[first + x + i] = four[i];
        }
    }
    /* Each round takes in the cells on both sides. */
    for (int covered = 0; covered < reach.x; covered += FINE_CELL) {
        voxel before = NOTHING;
        for (int x = 0; x < cells.x; x++) {
            voxel own = grid[x], after = grid[min(x + 1, cells.x - 1)];
            voxel around = before BEATS after ? before : after;
            grid[x] = around BEATS own ? around : own;
            before = own;
        }
    }
}

#else

kernel void fine_cells(VOXELS voxels, global voxel *grid, voxel_layout layout, int4 cells,
                       int4 reach, int first_z)
{
    int4 cell = (int4)(get_global_id(0), get_global_id(1), first_z + get_global_id(2), 0);
    if (cell.x >= cells.x || cell.y >= cells.y) return;
    int4 first = max(FINE_CELL * cell - reach, (int4)0);
    int4 last = min(FINE_CELL * (cell + 1) + reach, convert_int4(layout.last));
    float so_far = NOTHING;
    for (int z = first.z; z <= last.z; z++)
        for (int y = first.y; y <= last.y; y++)
            for (int x = first.x; x <= last.x; x++) {
                float next = fetch(voxels, cursor_at(&layout, x, y, z));
                so_far = EXTREME(next, so_far);
            }
    grid[cell_index(cells, cell.x, cell.y, cell.z)] = (voxel)so_far;
}

#endif

kernel void wide_cells(global voxel *grid, int4 fine, int4 wide, int first_z)
{
    int4 cell = (int4)(get_global_id(0), get_global_id(1), first_z + get_global_id(2), 0);
    if (cell.x >= wide.x || cell.y >= wide.y) return;
    const int pitch = WIDE_CELL_PITCH / FINE_CELL, margin = SEGMENTS / 2;
    int4 first = max(pitch * cell - margin, (int4)0), end = min(pitch * (cell + 1) + margin, fine);
    voxel so_far = NOTHING;
    for (int z = first.z; z < end.z; z++)
        for (int y = first.y; y < end.y; y++)
            for (int x = first.x; x < end.x; x++) {
                voxel next = grid[cell_index(fine, x, y, z)];
                so_far = EXTREME(next, so_far);
            }
    grid[cell_index(wide, cell.x, cell.y, cell.z)] = so_far;
}
