/* From a mask to single objects: distances, holes and waists; and spots. */
#include <stdlib.h>

#include "compute/context.h"
#include "filter/segmenting.h"

static spim_node *distance(spim_build *build, spim_node *input)
{
    const bool in_um =
        build->in_um[0] && build->in_um[1] && (build->in_um[2] || input->size[2] == 1);
    if (!in_um)
        spim_log(&build->ctx->logger, SPIM_LOG_NOTE,
                 "%s: the voxel size is not known along every axis, so distances are in voxels "
                 "along x (--voxel-size sets it)",
                 build->title);
    return spim_node_distance(build, spim_node_mask(build, input), in_um ? 1 : build->sides[0]);
}

static void study_holes(spim_run *run, const spim_node *node, spim_facts *facts)
{
    spim_padding padding = {0};
    spim_find_own_objects(run, node->state, node->title, &facts->runs);
    SPIM_RUN_TRY(run, spim_padding_select(&node->padding, run->time, run->channel,
                                          spim_node_box(node), &padding, &run->error));
    SPIM_RUN_TRY(run, spim_runs_fill_holes(&facts->runs, &padding, run->progress, &run->error));
    free(padding.pads);
}

static spim_node *fill_holes(spim_build *build, spim_node *input)
{
    const spim_objects objects = spim_build_objects(build, input);
    spim_node *filled = spim_node_labelled(build, input, study_holes, &objects, sizeof objects);
    if (input->content == SPIM_MASK) return spim_node_mask(build, filled);
    if (!build->status) filled->content = input->content;
    return spim_node_cast(build, filled, input->dtype);
}

#define GROUP "Splitting objects"

/* clang-format off */
const spim_filter_row spim_splitting_filters[] = {
    {{"distance", GROUP, "The distance from each voxel to the nearest one that is 0, in µm",
      "distance", SPIM_NO_KEYS},
     distance},
    {{"fill-holes", GROUP, "Fills the background that an object of a mask, or one label, encloses",
      "fill-holes", SPIM_NO_KEYS},
     fill_holes},
    {{"watershed", GROUP, "Splits the objects of a mask, or labels, at their waists, and numbers the parts",
      "watershed",
      SPIM_KEYS(SPIM_KEY("depth", "How much narrower than its two sides a waist is, as a share of their width; less splits more",
                         "0.07", SPIM_NUMBERS(0, 1)))},
     spim_watershed},
    {{"find-spots", GROUP, "Labels bright spots of one size that stand clear of the noise",
      "find-spots:size=4",
      SPIM_KEYS(SPIM_KEY("size", "A spot's width at half of its height", "4", SPIM_NUMBERS(0, 200),
                         .per_axis = true, .takes_um = true),
                SPIM_KEY("threshold", "The least height of a spot, in standard deviations of the filtered noise; by default "
                         "what noise does not reach in a volume of this size", NULL, SPIM_NUMBERS(0, 1e9)))},
     spim_find_spots, .traits = SPIM_RELABELS},
    {{0}}};
/* clang-format on */
