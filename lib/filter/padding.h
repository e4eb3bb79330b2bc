/* Keeping padding out of filters. A node's `padding` names its voxels that are no data. They hold
 * 0 in the result of a step, and anything within one. */
#ifndef SPIM_FILTER_PADDING_H
#define SPIM_FILTER_PADDING_H

#include "filter/build.h"

/* padding.c */

/* Takes a tile, and gives it with the nearest value that its type holds in the padding. */
spim_tile spim_tile_blanked(spim_run *run, spim_tile tile, const spim_padding *padding,
                            double value);
/* uint8 that is 1 in the data and 0 in the padding; a zeroed tile if the box has no padding. */
spim_tile spim_tile_of_data(spim_run *run, const spim_padding *padding, spim_box box);

/* The input with that padding, and that value in it. */
spim_node *spim_node_blanked(spim_build *build, spim_node *input, spim_padding padding,
                             double value);
/* The same voxels, all of them taken for data. */
spim_node *spim_node_without_padding(spim_build *build, spim_node *input);
/* For a window that reaches that far: the data goes on into the padding as its mirror image, as
 * it does beyond a face. The result has no padding. */
spim_node *spim_node_extended(spim_build *build, spim_node *input, const int64_t reach[3],
                              spim_border border);

/* padding_maps.c: where geometry takes padding. The results live as long as the step. */

/* Takes a list that is being made, and keeps the pads that meet a volume of that size. */
spim_padding spim_padding_kept(spim_build *build, spim_padding list, const int64_t size[3]);
/* Adds to such a list, unless the build has failed. */
void spim_build_pad(spim_build *build, spim_padding *list, spim_pad pad);

/* Of samples at the places that `map` gives in the input. Each of the others lies in a voxel of
 * data. With `has_corners`, all beyond the input's faces is padding too. */
spim_padding spim_padding_sampled(spim_build *build, const spim_node *input, const spim_affine *map,
                                  const int64_t size[3], bool has_corners);
/* Of blocks with those sides: the ones that hold no data at all. */
spim_padding spim_padding_pooled(spim_build *build, const spim_node *input, const int64_t sides[3],
                                 const int64_t size[3]);
/* Whether all samples of a map lie on the centres of the input's voxels, along one of its axes. */
bool spim_map_hits_centres(const spim_affine *map, int axis);

#endif
