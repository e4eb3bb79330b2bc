/* What is learnt about a channel while it streams in at full resolution: its range, and its
 * maximum along z, from which the automatic window is chosen. */
#ifndef SPIM_VOLUME_STATISTICS_H
#define SPIM_VOLUME_STATISTICS_H

#include "os/thread.h"
#include "source/source.h"

enum { SPIM_MOST_PEAKS = 2048 * 2048 };

typedef struct {
    float min, max; /* of the finite voxels; min > max if there are none */
    bool has_gaps;  /* some voxels are not finite */
    bool overflows; /* and some of those are infinite, or too large for a float */

    /* The maximum along z, at every `stride`-th column and row of `box`; -infinity where no voxel
     * is finite. The stride is 1 unless the plane is very large. */
    spim_box box;
    int64_t stride, width, height;
    float *peaks;
} spim_statistics;

spim_status spim_statistics_init(spim_statistics *statistics, spim_box box, spim_error *err);
void spim_statistics_clear(spim_statistics *statistics);

/* `part` lies within it with a stride of 1, or has the same box and stride. */
void spim_statistics_add_peaks(spim_statistics *all, const spim_statistics *part);

/* A worker gathers a band of rows on its own, in memory that it provides, and merges it after. */
typedef struct {
    const spim_statistics *statistics;
    int64_t first_row, rows; /* of `peaks` */
    float *peaks, *lows, *highs;
    bool has_gaps, overflows;
} spim_statistics_band;

uint64_t spim_statistics_band_floats(const spim_statistics *statistics, int64_t source_rows);
spim_statistics_band spim_statistics_band_begin(const spim_statistics *statistics,
                                                spim_box source_box, float *memory);
/* `row` spans the statistics's box, and lies at `y` in the source. Returns whether it has gaps. */
bool spim_statistics_band_add(spim_statistics_band *band, int64_t y, const float *row);
/* Bands that share rows must pass the same `rows_lock`, and all the same `range_lock`. */
void spim_statistics_merge(spim_statistics *statistics, const spim_statistics_band *band,
                           spim_lock *rows_lock, spim_lock *range_lock);

/* Where several instances give one window, every this many-th row and column of the peaks counts.
 */
enum { SPIM_MOST_JOINT_PEAKS = 1 << 22 };
int64_t spim_statistics_thinning(const spim_statistics *statistics, int instances);

#endif
