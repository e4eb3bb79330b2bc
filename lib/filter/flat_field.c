/* Dividing by an image of an even sample. */
#include <inttypes.h>

#include "compute/context.h"
#include "filter/correcting.h"
#include "source/dtype.h"

typedef struct {
    spim_operation operation; /* first, for spim_node_studying */
    spim_logger *logger;
    const char *name;
    bool has_warned;
} flattening;

/* Of the values that can be divided by. */
typedef struct {
    const spim_node *flat;
    long double sum;
    int64_t count;
} usable;

static spim_status add_usable(void *user, spim_box box, spim_block voxels, spim_progress progress,
                              spim_error *err)
{
    enum { AT_ONCE = 256 };
    usable *self = user;
    const int64_t width = spim_box_side(box, 0), size = (int64_t)spim_dtype_size(self->flat->dtype);
    for (int64_t z = 0; z < spim_box_side(box, 2); z++)
        for (int64_t y = 0; y < spim_box_side(box, 1); y++)
            for (int64_t x = 0; x < width; x += AT_ONCE) {
                double values[AT_ONCE];
                const int64_t count = spim_min(width - x, AT_ONCE);
                spim_row_to_double(self->flat->dtype,
                                   (char *)spim_block_row(voxels, y, z) + x * size, values, count);
                for (int64_t i = 0; i < count; i++) {
                    if (!(values[i] > 0) || isinf(values[i])) continue;
                    self->sum += values[i];
                    self->count++;
                }
            }
    return spim_progress_report(progress, 1, err);
}

static void add_tile(spim_run *run, spim_box box, void *user)
{
    spim_tile_read(run, spim_pull(run, ((const usable *)user)->flat, box), add_usable, user);
}

static void study_flat(spim_run *run, const spim_node *node, spim_facts *facts)
{
    flattening *self = (flattening *)node->state;
    const spim_box box = spim_node_box(node->other);
    usable all = {node->other};
    spim_run_tiles(run, node->other, box, add_tile, &all);
    if (!all.count)
        SPIM_RUN_TRY(run,
                     spim_fail(&run->error, SPIM_ERR_ARGUMENT,
                               "key 'flat': '%s' has no value above 0 to divide by", self->name));
    if (run->status) return;
    facts->numbers[0] = (double)(all.sum / all.count);
    const int64_t others = (int64_t)spim_box_voxels(box) - all.count;
    if (others && !self->has_warned)
        spim_log(self->logger, SPIM_LOG_WARNING,
                 "%s: '%s' is 0, negative or not finite in %" PRId64
                 " of its voxels; the data is not divided there",
                 node->title, self->name, others);
    self->has_warned |= others > 0;
}

static spim_node *less_dark(spim_build *build, spim_node *input)
{
    const spim_setting *dark = spim_step_setting(build->step, "dark");
    if (*dark->text != '@' && dark->numbers[0] == 0) return input;
    if (*dark->text != '@')
        return spim_node_operate(build, (spim_operation){VOXEL_RESCALE, dark->numbers[0], 1}, input,
                                 NULL, spim_real_type(input->dtype));
    return spim_node_operate(build, (spim_operation){VOXEL_MIX, 1, -1}, input,
                             spim_node_beside(build, "dark", input), spim_real_type(input->dtype));
}

spim_node *spim_flat_field(spim_build *build, spim_node *input)
{
    const spim_operation flatten = {VOXEL_FLATTEN};
    spim_node *flat = spim_node_beside(build, "flat", input);
    spim_node *result =
        spim_node_studying(build, less_dark(build, input), flatten, SPIM_DTYPE_FLOAT32, study_flat);
    flattening *state = spim_build_allocate(build, sizeof *state);
    if (!state) return input;
    *state = (flattening){flatten, &build->ctx->logger, spim_build_operand(build, "flat")->name};
    result->state = state;
    result->other = flat;
    build->keeps_scale = result->input == input;
    return result;
}
