/* What the filters that find objects share. */
#ifndef SPIM_FILTER_SEGMENTING_H
#define SPIM_FILTER_SEGMENTING_H

#include "filter/build.h"

/* The runs of a uint8 mask, labelled; or with a connectivity of 0, those of uint32 labels. */
void spim_find_objects(spim_run *run, spim_node *node, int connectivity, spim_runs *runs);
/* Labels with the size and padding of `like`, painted from the runs that `study` finds. */
spim_node *spim_node_labelled(spim_build *build, spim_node *like,
                              void (*study)(spim_run *, const spim_node *, spim_facts *),
                              const void *state, size_t state_bytes);
/* The voxels above Otsu's threshold. Its facts are the two numbers of spim_otsu_of. */
spim_node *spim_node_otsu(spim_build *build, spim_node *input);

/* voronoi_otsu.c */
spim_node *spim_voronoi_otsu(spim_build *build, spim_node *input);

#endif
