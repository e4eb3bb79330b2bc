/* What a node's study may ask of a whole channel. Only finite values outside the padding count.
 * Each of these keeps the node's volume on the device if there is room, since they read it more
 * than once. */
#ifndef SPIM_FILTER_STATISTICS_H
#define SPIM_FILTER_STATISTICS_H

#include "filter/work.h"

/* The lowest and the highest value; NaN if there is none. */
void spim_range_of(spim_run *run, spim_node *node, double range[2]);
/* As numpy.percentile. */
void spim_percentiles_of(spim_run *run, spim_node *node, const double percents[2],
                         double values[2]);
/* The threshold, as skimage.filters.threshold_otsu, and about the mean of the values below it. */
void spim_otsu_of(spim_run *run, spim_node *node, double found[2]);

/* Widens a range by one tile's values. With `gaps`, also tells whether some are not finite. */
void spim_tile_range(spim_run *run, spim_tile tile, double range[2], bool *gaps);

#endif
