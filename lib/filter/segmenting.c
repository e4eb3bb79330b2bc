/* Masks, and labels. */
#include "filter/segmenting.h"

#include <float.h>

#include "filter/statistics.h"

static spim_node *threshold(spim_build *build, spim_node *input)
{
    spim_operation above = {VOXEL_ABOVE, spim_step_number(build->step, "value")};
    return spim_node_operate(build, above, input, NULL, SPIM_DTYPE_UINT8);
}

static void study_otsu(spim_run *run, const spim_node *node, spim_facts *facts)
{
    spim_otsu_of(run, node->input, facts->numbers);
    if (!run->status)
        spim_log(&run->device->logger, SPIM_LOG_DEBUG,
                 "%s: the threshold of channel %d at time %d is %.9g", node->title,
                 (int)run->channel, (int)run->time, facts->numbers[0]);
}

spim_node *spim_node_otsu(spim_build *build, spim_node *input)
{
    return spim_node_studying(build, input, (spim_operation){VOXEL_ABOVE}, SPIM_DTYPE_UINT8,
                              study_otsu);
}

typedef struct {
    spim_node *node;
    spim_runs *runs;
} scanning;

static void scan_tile(spim_run *run, spim_box box, void *user)
{
    const scanning *job = user;
    spim_tile_to_runs(run, spim_pull(run, job->node, box), job->runs);
}

void spim_find_objects(spim_run *run, spim_node *node, int connectivity, spim_runs *runs)
{
    memcpy(runs->size, node->size, sizeof runs->size);
    spim_run_tiles(run, node, spim_node_box(node), scan_tile, &(scanning){node, runs});
    if (run->status) return;
    spim_runs_complete(runs);
    if (connectivity) run->status = spim_runs_label(runs, connectivity, run->progress, &run->error);
}

void spim_build_check_rows(spim_build *build, const spim_node *node)
{
    if (node->size[1] * node->size[2] > UINT32_MAX)
        spim_build_fail(build, "the volume has more than 2^32 rows; crop it");
}

spim_node *spim_node_labelled(spim_build *build, spim_node *like,
                              void (*study)(spim_run *, const spim_node *, spim_facts *),
                              const void *state, size_t state_bytes)
{
    spim_build_check_rows(build, like);
    spim_node node = {spim_compute_labels, .dtype = SPIM_DTYPE_UINT32, .content = SPIM_LABELS,
                      .study = study};
    return spim_node_add(build, like, node, state, state_bytes);
}

spim_node *spim_node_mask(spim_build *build, spim_node *input)
{
    return spim_node_operate(build, (spim_operation){VOXEL_DIFFERENT}, input, NULL,
                             SPIM_DTYPE_UINT8);
}

spim_objects spim_build_objects(spim_build *build, spim_node *input)
{
    spim_objects self = {input, spim_node_mask(build, input)};
    if (input->content != SPIM_MASK)
        self.numbers = spim_node_cast_keeping_labels(build, input, SPIM_DTYPE_UINT32);
    if (input->content == SPIM_INTENSITIES && spim_saturate(input->dtype, -1) < 0)
        self.is_number =
            spim_node_sharing(build, input, (const int64_t[3]){0},
                              spim_node_operate(build, (spim_operation){VOXEL_EQUAL}, input,
                                                self.numbers, SPIM_DTYPE_UINT8));
    return self;
}

static void give_label(spim_runs *runs, uint32_t label)
{
    for (int64_t i = 0; i < runs->count; i++) runs->items[i].label = label;
}

bool spim_find_own_objects(spim_run *run, const spim_objects *objects, const char *title,
                           spim_runs *runs)
{
    double is_number[2] = {1, 1};
    if (objects->is_number) spim_range_of(run, objects->is_number, is_number);
    const bool are_whole = is_number[0] != 0;
    if (objects->numbers && (are_whole || !spim_dtype_is_float(objects->input->dtype)))
        spim_find_objects(run, objects->numbers, 0, runs);
    const bool are_labels = objects->input->content == SPIM_LABELS || spim_runs_differ(runs);
    if (are_labels && !are_whole && !run->status)
        spim_log(&run->device->logger, SPIM_LOG_WARNING, "%s: labels below 0 become background",
                 title);
    if (are_labels || (objects->numbers && are_whole)) return are_labels;
    const uint32_t value = runs->count ? runs->items->label : 1;
    spim_runs_clear(runs);
    spim_find_objects(run, objects->mask, 0, runs);
    give_label(runs, value);
    return false;
}

typedef struct {
    spim_objects objects;
    int connectivity;
    int64_t least_voxels;
} labelling;

static void study_parts(spim_run *run, const spim_node *node, spim_facts *facts)
{
    const labelling *self = node->state;
    spim_find_objects(run, self->objects.mask, self->connectivity, &facts->runs);
}

static spim_node *label(spim_build *build, spim_node *input)
{
    const labelling state = {{input, spim_node_mask(build, input)},
                             (int)spim_step_number(build->step, "connectivity")};
    return spim_node_labelled(build, input, study_parts, &state, sizeof state);
}

static void study_large_objects(spim_run *run, const spim_node *node, spim_facts *facts)
{
    const labelling *self = node->state;
    spim_runs *runs = &facts->runs;
    const bool are_labels = spim_find_own_objects(run, &self->objects, node->title, runs);
    const uint32_t value = are_labels || !runs->count ? 1 : runs->items->label;
    if (!are_labels)
        SPIM_RUN_TRY(run, spim_runs_label(runs, self->connectivity, run->progress, &run->error));
    SPIM_RUN_TRY(run, spim_runs_drop_small(runs, self->least_voxels, &run->error));
    /* One object with a value that masks do not have was a label, and keeps its number. */
    if (value != 1 && value != UINT8_MAX && value != UINT16_MAX && !spim_runs_differ(runs))
        give_label(runs, value);
}

static spim_node *remove_small(spim_build *build, spim_node *input)
{
    const labelling state = {spim_build_objects(build, input),
                             (int)spim_step_number(build->step, "connectivity"),
                             (int64_t)spim_step_number(build->step, "size")};
    return spim_node_labelled(build, input, study_large_objects, &state, sizeof state);
}

#define GROUP "Segmentation"
#define CONNECTIVITY                                                                              \
    SPIM_KEY("connectivity", "Voxels touch by faces (1), edges too (2), or corners too (3)", "1", \
             SPIM_INTEGERS(1, 3))
#define BLUR(name, summary)                                                              \
    SPIM_KEY(name, summary, NULL, SPIM_NUMBERS(0, SPIM_LARGEST_SIGMA), .per_axis = true, \
             .takes_um = true)

/* clang-format off */
const spim_filter_row spim_segmenting_filters[] = {
    {{"threshold", GROUP, "A mask of the voxels above a value", "threshold:value=100",
      SPIM_KEYS(SPIM_KEY("value", "The highest value of the background", NULL,
                         SPIM_NUMBERS(-DBL_MAX, DBL_MAX), .required = true))},
     threshold},
    {{"otsu", GROUP, "A mask of the voxels above Otsu's threshold", "otsu", SPIM_NO_KEYS}, spim_node_otsu},
    {{"label", GROUP, "Numbers the connected objects of voxels other than 0", "label",
      SPIM_KEYS(CONNECTIVITY)},
     label, .traits = SPIM_RELABELS},
    {{"voronoi-otsu", GROUP, "Labels bright round objects, and parts those that touch",
      "voronoi-otsu",
      SPIM_KEYS(BLUR("spot-sigma", "The blur before the maxima are found, of which more parts fewer; chosen from the data by default"),
                BLUR("outline-sigma", "The blur before Otsu's threshold; chosen from the data by default"))},
     spim_voronoi_otsu, .traits = SPIM_RELABELS},
    {{"remove-small", GROUP, "Drops small objects from labels, or from a mask, which it labels",
      "remove-small:size=64",
      SPIM_KEYS(SPIM_KEY("size", "The fewest voxels of an object that stays", "64",
                         SPIM_INTEGERS(1, 1e15)),
                CONNECTIVITY)},
     remove_small},
    {{0}}};
/* clang-format on */
