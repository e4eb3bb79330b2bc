/* What the filters that find objects share. */
#ifndef SPIM_FILTER_SEGMENTING_H
#define SPIM_FILTER_SEGMENTING_H

#include "filter/build.h"

/* Refuses a volume that runs cannot describe. */
void spim_build_check_rows(spim_build *build, const spim_node *node);
/* The runs of a uint8 mask or of uint32 labels. A connectivity other than 0 labels them anew. */
void spim_find_objects(spim_run *run, spim_node *node, int connectivity, spim_runs *runs);
/* Labels with the size and padding of `like`, painted from the runs that `study` finds. */
spim_node *spim_node_labelled(spim_build *build, spim_node *like,
                              void (*study)(spim_run *, const spim_node *, spim_facts *),
                              const void *state, size_t state_bytes);
/* An input that may be a mask or labels. Unless it is marked, only its values tell. */
typedef struct {
    spim_node *input, *mask;
    /* The input as uint32, and a mask of where that is its value. NULL for a mask, and the second
     * also where it is sure to be. */
    spim_node *numbers, *is_number;
} spim_objects;

/* The voxels other than 0. */
spim_node *spim_node_mask(spim_build *build, spim_node *input);
spim_objects spim_build_objects(spim_build *build, spim_node *input);
/* The runs of labels with their numbers, or those of a mask with its one value, or else with 1.
 * Tells whether they are labels: marked so, or whole numbers of more than one value beside 0. */
bool spim_find_own_objects(spim_run *run, const spim_objects *objects, const char *title,
                           spim_runs *runs);
/* The voxels above Otsu's threshold. Its facts are the two numbers of spim_otsu_of. */
spim_node *spim_node_otsu(spim_build *build, spim_node *input);

/* distance.c */

/* The shortest side of a voxel, among the axes along which the node has several. */
double spim_finest_side(const spim_build *build, const spim_node *node);
/* The distance from each voxel of a uint8 mask to the nearest one of the background, in multiples
 * of `unit`, with the voxel's sides as the build has them. Padding is no background. */
spim_node *spim_node_distance(spim_build *build, spim_node *mask, double unit);

/* watershed.c */
spim_node *spim_watershed(spim_build *build, spim_node *input);

/* spots.c */
spim_node *spim_find_spots(spim_build *build, spim_node *input);

/* voronoi_otsu.c */
spim_node *spim_voronoi_otsu(spim_build *build, spim_node *input);

#endif
