#include "filter/build.h"

#include <stdlib.h>

#include "compute/context.h"
#include "compute/tile_cache.h"
#include "source/stream.h"

struct spim_allocation {
    struct spim_allocation *next;
    max_align_t data[];
};

void *spim_build_allocate(spim_build *build, uint64_t bytes)
{
    if (build->status) return NULL;
    struct spim_allocation *block = calloc(1, spim_size_add(sizeof *block, bytes));
    if (!block) {
        build->status = spim_fail_memory(build->err, "a filter");
        return NULL;
    }
    block->next = build->parts->allocations;
    build->parts->allocations = block;
    return block->data;
}

void spim_parts_leave(const spim_parts *parts, spim_device *device)
{
    for (const spim_node *node = parts->newest_node; node; node = node->older)
        spim_tile_cache_clear(device, node);
}

void spim_parts_clear(spim_parts *parts)
{
    for (spim_node *node = parts->newest_node; node; node = node->older) {
        while (node->facts) {
            spim_facts *facts = node->facts;
            node->facts = facts->next;
            spim_runs_clear(&facts->runs);
            free(facts);
        }
    }
    while (parts->allocations) {
        struct spim_allocation *block = parts->allocations;
        parts->allocations = block->next;
        free(block);
    }
    for (int i = 0; i < SPIM_MAX_OPERANDS; i++) spim_source_destroy(parts->operands[i]);
    *parts = (spim_parts){0};
}

void spim_build_check_size(spim_build *build, const int64_t size[3])
{
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] > SPIM_MAX_SIDE)
            spim_build_fail(build, "the result would be longer than %d voxels along %c",
                            (int)SPIM_MAX_SIDE, 'x' + axis);
}

spim_node *spim_node_add(spim_build *build, spim_node *like, spim_node node, const void *state,
                         size_t state_bytes)
{
    if (like && !node.dtype) node.dtype = like->dtype;
    if (like && !node.size[0]) node.padding = like->padding;
    if (like && !node.size[0]) memcpy(node.size, like->size, sizeof node.size);
    spim_build_check_size(build, node.size);
    void *own_state = spim_build_allocate(build, state_bytes);
    spim_node *added = spim_build_allocate(build, sizeof node);
    if (!added) return like;
    node.state = state_bytes ? memcpy(own_state, state, state_bytes) : state;
    node.title = build->title;
    node.older = build->parts->newest_node;
    *added = node;
    return build->parts->newest_node = added;
}

static const spim_filter_key *key_named(const spim_build *build, const char *name)
{
    const spim_filter_key *const *key = build->step->row->info.keys;
    while (strcmp((*key)->name, name) != 0) key++;
    return *key;
}

static double in_voxels(spim_build *build, const spim_filter_key *key, int axis, double um)
{
    double voxels = um / build->sides[axis];
    if (key->type == SPIM_KEY_INTEGER) voxels = fmax(floor(voxels + 0.5 + 1e-6), key->min);
    if (!build->in_um[axis])
        spim_build_fail(build,
                        "key '%s' is in µm, but '%s' states no voxel size along %c; give "
                        "--voxel-size, or a number of voxels",
                        key->name, build->source->name, 'x' + axis);
    if (voxels > key->max)
        spim_build_fail(build, "key '%s': %g µm are %g voxels along %c, and %g is the most",
                        key->name, um, voxels, 'x' + axis, key->max);
    return fmin(voxels, key->max);
}

void spim_build_triple(spim_build *build, const spim_node *input, const char *key, double neutral,
                       double values[3])
{
    const spim_setting *setting = spim_step_setting(build->step, key);
    for (int axis = 0; axis < 3; axis++) {
        int index = setting->count == 1 ? 0 : axis;
        bool is_used = index < setting->count && !isnan(setting->numbers[index]) &&
                       (axis < 2 || input->size[2] > 1);
        values[axis] = is_used ? setting->numbers[index] : neutral;
        if (is_used && setting->in_um[index])
            values[axis] = in_voxels(build, key_named(build, key), axis, values[axis]);
    }
}

const spim_filter_key spim_mode_key = {
    "mode", "What lies beyond the volume's faces", "reflect",
    SPIM_CHOICES("reflect", "mirror", "nearest", "wrap", "constant")};
const spim_filter_key spim_cval_key = {"cval", "The value there with mode=constant; may be nan",
                                       "0", SPIM_NUMBERS(-INFINITY, INFINITY)};

spim_border spim_build_border(spim_build *build)
{
    const spim_step *step = build->step;
    spim_border border = {BORDER_REFLECT, spim_step_number(step, "cval")};
    while (!spim_same_word(spim_mode_key.choices[border.mode - BORDER_REFLECT],
                           spim_step_setting(step, "mode")->text))
        border.mode++;
    if (spim_step_has(step, "cval") && !spim_step_has(step, "mode"))
        spim_log(&build->ctx->logger, SPIM_LOG_WARNING,
                 "%s: cval has no effect without mode=constant", build->title);
    if (border.mode != BORDER_CONSTANT) border.value = 0;
    return border;
}

spim_source *spim_build_operand(spim_build *build, const char *key)
{
    if (build->status) return NULL;
    const spim_setting *setting = spim_step_setting(build->step, key);
    int index = 0;
    while (build->parts->operands[index] && build->parts->operand_settings[index] != setting)
        index++;
    build->parts->operand_settings[index] = setting;
    spim_source **operand = &build->parts->operands[index];
    const char *name = setting->text + 1;
    const spim_filter_params *params = build->params;
    for (int i = 0; params->operand_names && params->operand_names[i] && !*operand; i++)
        if (strcmp(params->operand_names[i], name) == 0)
            *operand = spim_source_hold(params->operands[i]);
    const bool is_foreign = build->foreign_paths && spim_names_hold(build->foreign_paths, name);
    if (!*operand)
        build->status = spim_source_open(
            build->ctx, name, SPIM_OPEN_PARAMS(.stays_local = is_foreign), operand, build->err);
    if (build->status) spim_error_wrap(build->err, build->status, "key '%s'", key);
    return *operand;
}

typedef struct {
    const spim_source *source;
    int64_t time, channel;
} reading;

static spim_status read_piece(void *user, spim_box box, spim_block voxels, spim_progress progress,
                              spim_error *err)
{
    const reading *job = user;
    return spim_source_fill(job->source, (spim_region){job->time, job->channel, box}, voxels,
                            progress, err);
}

static spim_tile read_source(spim_run *run, const spim_node *node, spim_box box)
{
    const spim_source *source = node->state;
    reading job = {source, source->info.shape.t > 1 ? run->time : 0,
                   source->info.shape.c > 1 ? run->channel : 0};
    spim_tile tile = spim_tile_create(run, box, node->dtype);
    spim_tile_write(run, tile, source->chunk, read_piece, &job);
    return tile;
}

spim_node *spim_node_reading(spim_build *build, const spim_source *source, spim_content content)
{
    const spim_axes *shape = &source->info.shape;
    spim_node node = {read_source, .dtype = source->info.dtype, .content = content,
                      .size = {shape->x, shape->y, shape->z}};
    return spim_node_add(build, NULL, node, source, 0);
}

spim_node *spim_node_beside(spim_build *build, const char *key, const spim_node *input)
{
    const spim_source *image = spim_build_operand(build, key);
    if (!image) return NULL;
    const spim_axes *own = &image->info.shape, *data = &build->source->info.shape;
    if (own->x != input->size[0] || own->y != input->size[1] ||
        (own->z > 1 && own->z != input->size[2]))
        spim_build_fail(build,
                        "key '%s': '%s' has %d x %d x %d voxels, but the data has %d x %d x %d",
                        key, image->name, (int)own->x, (int)own->y, (int)own->z,
                        (int)input->size[0], (int)input->size[1], (int)input->size[2]);
    if ((own->c > 1 && own->c != data->c) || (own->t > 1 && own->t != data->t))
        spim_build_fail(build,
                        "key '%s': '%s' must have one channel or %d, and one time point or %d", key,
                        image->name, (int)data->c, (int)data->t);
    spim_node *node = spim_node_reading(build, image, SPIM_INTENSITIES);
    return node ? spim_node_computable(build, node) : NULL;
}

spim_tile spim_pull_beside(spim_run *run, const spim_node *node, spim_box box)
{
    if (node->size[2] > 1) return spim_pull(run, node, box);
    spim_tile plane = spim_pull(run, node, spim_box_padded(box, 2, box.start[2], 1 - box.stop[2]));
    plane.place.plane = 0;
    return plane;
}

static spim_tile share(spim_run *run, const spim_node *node, spim_box box)
{
    spim_box wanted = spim_box_grown(box, node->state, spim_node_box(node));
    spim_tile held = spim_pull(run, node->other, wanted), result = spim_pull(run, node->input, box);
    spim_tile_drop(run, held);
    return result;
}

spim_node *spim_node_sharing(spim_build *build, spim_node *input, const int64_t reach[3],
                             spim_node *result)
{
    return spim_node_add(build, result,
                         (spim_node){share, result, input, .content = result->content}, reach,
                         3 * sizeof *reach);
}
