/* Masks, and labels. */
#include <float.h>

#include "filter/padding.h"
#include "filter/statistics.h"
#include "filter/window.h"

static spim_node *threshold(spim_build *build, spim_node *input)
{
    spim_operation above = {VOXEL_ABOVE, spim_step_number(build->step, "value")};
    return spim_node_operate(build, above, input, NULL, SPIM_DTYPE_UINT8);
}

static void study_otsu(spim_run *run, const spim_node *node, spim_facts *facts)
{
    facts->numbers[0] = spim_otsu_of(run, node->input);
    if (!run->status)
        spim_log(&run->device->logger, SPIM_LOG_DEBUG,
                 "%s: the threshold of channel %d at time %d is %.9g", node->title,
                 (int)run->channel, (int)run->time, facts->numbers[0]);
}

static spim_node *otsu(spim_build *build, spim_node *input)
{
    return spim_node_studying(build, input, (spim_operation){VOXEL_ABOVE}, SPIM_DTYPE_UINT8,
                              study_otsu);
}

typedef struct {
    spim_node *node;
    spim_runs *runs;
} scanning;

static spim_status scan_piece(void *user, spim_box box, spim_block voxels, spim_progress progress,
                              spim_error *err)
{
    (void)progress;
    const scanning *job = user;
    return spim_runs_scan(job->runs, box, voxels, job->node->dtype, err);
}

static void scan_tile(spim_run *run, spim_box box, void *user)
{
    spim_tile_read(run, spim_pull(run, ((const scanning *)user)->node, box), scan_piece, user);
}

/* A connectivity of 0 keeps the node's own labels. */
static void find_objects(spim_run *run, spim_node *node, int connectivity, spim_runs *runs)
{
    memcpy(runs->size, node->size, sizeof runs->size);
    spim_run_tiles(run, node, spim_node_box(node), scan_tile, &(scanning){node, runs});
    if (run->status) return;
    spim_runs_complete(runs);
    if (connectivity) run->status = spim_runs_label(runs, connectivity, run->progress, &run->error);
}

typedef struct {
    spim_node *objects, *seeds; /* there may be no seeds */
    int connectivity;
    int64_t least_voxels;
    double sides[3];
} labelling;

static void study_objects(spim_run *run, const spim_node *node, spim_facts *facts)
{
    const labelling *self = node->state;
    find_objects(run, self->objects, self->connectivity, &facts->runs);
    if (self->least_voxels)
        SPIM_RUN_TRY(run, spim_runs_drop_small(&facts->runs, self->least_voxels, &run->error));
    if (!self->seeds) return;
    spim_runs seeds = {0};
    find_objects(run, self->seeds, self->connectivity, &seeds);
    SPIM_RUN_TRY(run,
                 spim_runs_divide(&facts->runs, &seeds, self->sides, run->progress, &run->error));
    spim_runs_clear(&seeds);
}

static spim_status paint_piece(void *runs, spim_box box, spim_block voxels, spim_progress progress,
                               spim_error *err)
{
    return spim_runs_paint(runs, box, voxels, progress, err);
}

static spim_tile compute_labels(spim_run *run, const spim_node *node, spim_box box)
{
    spim_tile tile = spim_tile_create(run, box, node->dtype);
    spim_tile_write(run, tile, NULL, paint_piece, &node->facts->runs);
    return tile;
}

static spim_node *labelled(spim_build *build, labelling state)
{
    if (state.objects->size[1] * state.objects->size[2] > UINT32_MAX)
        spim_build_fail(build, "the volume has more than 2^32 rows; crop it");
    spim_node node = {compute_labels, .dtype = SPIM_DTYPE_UINT32, .content = SPIM_LABELS,
                      .study = study_objects};
    return spim_node_add(build, state.objects, node, &state, sizeof state);
}

static labelling connected_parts(spim_build *build, spim_node *input)
{
    input =
        spim_node_operate(build, (spim_operation){VOXEL_DIFFERENT}, input, NULL, SPIM_DTYPE_UINT8);
    return (labelling){input, .connectivity = (int)spim_step_number(build->step, "connectivity")};
}

static spim_node *label(spim_build *build, spim_node *input)
{
    return labelled(build, connected_parts(build, input));
}

static spim_node *remove_small(spim_build *build, spim_node *input)
{
    bool is_wide_integer = spim_dtype_size(input->dtype) > 1 && !spim_dtype_is_float(input->dtype);
    bool has_labels =
        input->content == SPIM_LABELS || (input->content != SPIM_MASK && is_wide_integer);
    labelling state = has_labels ? (labelling){spim_node_cast(build, input, SPIM_DTYPE_UINT32)}
                                 : connected_parts(build, input);
    state.least_voxels = (int64_t)spim_step_number(build->step, "size");
    return labelled(build, state);
}

static spim_node *voronoi_otsu(spim_build *build, spim_node *input)
{
    const spim_border border = {BORDER_REFLECT};
    double spot[3], outline[3];
    spim_build_triple(build, input, "spot-sigma", 0, spot);
    spim_build_triple(build, input, "outline-sigma", 0, outline);
    const spim_padding padding = input->padding;
    spim_node *smooth =
        spim_node_blanked(build, spim_node_gaussian(build, input, outline, border), padding, 0);
    spim_node *mask = spim_node_blanked(build, otsu(build, smooth), padding, 0), *blurred = smooth;
    if (spot[0] != outline[0] || spot[1] != outline[1] || spot[2] != outline[2])
        blurred =
            spim_node_blanked(build, spim_node_gaussian(build, input, spot, border), padding, 0);

    spim_window around = spim_window_box(build, (const int64_t[]){3, 3, 3}, border, false);
    spim_node *highest = spim_node_extreme(build, blurred, around, false, SPIM_GAPS_SPREAD);
    spim_node *peaks =
        spim_node_operate(build, (spim_operation){VOXEL_EQUAL}, highest, blurred, SPIM_DTYPE_UINT8);
    /* This saturates at 0, and so is `peaks` and `mask`. */
    spim_node *seeds =
        spim_node_operate(build, (spim_operation){VOXEL_MIX, 1, -1}, peaks,
                          spim_node_operate(build, (spim_operation){VOXEL_DIFFERENT, 1}, mask, NULL,
                                            SPIM_DTYPE_UINT8),
                          SPIM_DTYPE_UINT8);
    seeds = spim_node_sharing(build, blurred, around.before, seeds);
    const double *sides = build->sides;
    return labelled(build, (labelling){mask, seeds, 3, .sides = {sides[0], sides[1], sides[2]}});
}

#define GROUP "Segmentation"
#define CONNECTIVITY                                                                              \
    SPIM_KEY("connectivity", "Voxels touch by faces (1), edges too (2), or corners too (3)", "1", \
             SPIM_INTEGERS(1, 3))
#define BLUR(name, summary)                                                             \
    SPIM_KEY(name, summary, "2", SPIM_NUMBERS(0, SPIM_LARGEST_SIGMA), .per_axis = true, \
             .takes_um = true)

/* clang-format off */
const spim_filter_row spim_segmenting_filters[] = {
    {{"threshold", GROUP, "A mask of the voxels above a value", "threshold:value=100",
      SPIM_KEYS(SPIM_KEY("value", "The highest value of the background", NULL,
                         SPIM_NUMBERS(-DBL_MAX, DBL_MAX), .required = true))},
     threshold},
    {{"otsu", GROUP, "A mask of the voxels above Otsu's threshold", "otsu", SPIM_NO_KEYS}, otsu},
    {{"label", GROUP, "Numbers the connected objects of voxels other than 0", "label",
      SPIM_KEYS(CONNECTIVITY)},
     label},
    {{"voronoi-otsu", GROUP, "Labels bright round objects, and parts those that touch",
      "voronoi-otsu:spot-sigma=2:outline-sigma=2",
      SPIM_KEYS(BLUR("spot-sigma", "The blur before the maxima are found; more parts fewer"),
                BLUR("outline-sigma", "The blur before Otsu's threshold"))},
     voronoi_otsu},
    {{"remove-small", GROUP, "Drops small objects from labels, or from a mask, which it labels",
      "remove-small:size=64",
      SPIM_KEYS(SPIM_KEY("size", "The fewest voxels of an object that stays", "64",
                         SPIM_INTEGERS(1, 1e15)),
                CONNECTIVITY)},
     remove_small},
    {{0}}};
/* clang-format on */
