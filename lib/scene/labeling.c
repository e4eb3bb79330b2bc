#include "scene/labeling.h"

#include <stdlib.h>

#include "base/text.h"
#include "filter/stage.h"
#include "scene/fusing.h"
#include "source/boxes.h"
#include "source/picked_labels.h"

/* "7", "10-20" with both its ends, or "none". */
static spim_status parse_range(const char *word, spim_label_range *range, spim_error *err)
{
    *range = (spim_label_range){0};
    if (spim_same_word(word, "none")) return SPIM_OK;
    const char *dash = strchr(word, '-');
    char first[32];
    spim_format(first, sizeof first, "%.*s", dash ? (int)(dash - word) : (int)sizeof first, word);
    if (spim_parse_number(first, &range->first) &&
        spim_parse_number(dash ? dash + 1 : word, &range->last) && range->first >= 1 &&
        range->first <= range->last && range->first == floor(range->first) &&
        range->last == floor(range->last))
        return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "'%.40s' is neither a label, counted from 1, nor a range such as 10-20", word);
}

spim_status spim_label_ids_check(const spim_value *value, spim_error *err)
{
    for (int i = 0; i < value->count; i++)
        SPIM_TRY(parse_range(value->atoms[i].word, &(spim_label_range){0}, err));
    return SPIM_OK;
}

/* In the source and not on the ray, so that downsampling loses no picked label to another. */
static spim_status pick(const spim_value *ids, spim_fusions *fusions, spim_instance *instance,
                        spim_error *err)
{
    spim_label_range *ranges = calloc((size_t)ids->count, sizeof *ranges);
    if (!ranges) return spim_fail_memory(err, "the picked labels");
    for (int i = 0; i < ids->count; i++) parse_range(ids->atoms[i].word, &ranges[i], NULL);
    const uint64_t key = spim_hash(spim_source_hash(0, instance->source), ranges,
                                   (size_t)ids->count * sizeof *ranges);
    spim_source *picked = spim_fusions_find(fusions, key);
    spim_status status = SPIM_OK;
    if (!picked) {
        status = spim_source_picked_labels(instance->source, ranges, ids->count, &picked, err);
        if (!status) spim_fusions_keep(fusions, key, picked);
    }
    free(ranges);
    SPIM_TRY(status);
    spim_source_destroy(instance->source);
    instance->source = picked;
    instance->version = spim_source_version(picked);
    return SPIM_OK;
}

/* The data itself, unless a step has moved its voxels while they were still intensities. */
static spim_source *signal_of(spim_source *source, int64_t channel)
{
    while (spim_source_has_steps(source)) {
        const spim_stage *stage = source->state;
        if (stage->step.row && stage->step.row->info.group == spim_geometry_group &&
            stage->results[channel]->content == SPIM_INTENSITIES)
            return source;
        source = stage->before;
    }
    return spim_pipeline_data(source);
}

bool spim_find_signal(const spim_scene *scene, spim_instance *instance)
{
    const spim_source *labels = instance->source;
    const int64_t channel = instance->region.channel;
    if (spim_scene_number(scene, SPIM_OPT_LABEL_OVERLAY, 0) == 0 ||
        !spim_source_has_steps(labels) || !labels->channels[channel].is_labels)
        return false;
    spim_source *signal = signal_of(instance->source, channel);
    if (signal->channels[channel].is_labels) return false;

    const spim_affine data_from_signal =
        signal == labels->descent.data ? spim_affine_identity() : signal->descent.taken_from;
    const spim_affine labels_from_signal =
                          spim_affine_between(&labels->descent.taken_from, &data_from_signal),
                      signal_from_labels =
                          spim_affine_between(&data_from_signal, &labels->descent.taken_from);
    spim_box *box = &instance->region.box;
    if (!spim_box_is_empty(*box))
        *box = spim_box_around(spim_bounds_join_mapped(spim_bounds_empty(), &signal_from_labels,
                                                       spim_box_bounds(*box)),
                               -1e-3, spim_source_box(signal));
    instance->world_from_voxel =
        spim_affine_compose(&instance->world_from_voxel, &labels_from_signal);
    instance->source = signal;
    instance->version = spim_source_version(signal);
    return true;
}

/* Labels are names, not amounts: no mode may mix them, and they have no window. */
spim_status spim_show_as_labels(const spim_scene *scene, spim_fusions *fusions,
                                spim_render_desc *desc, int channel, spim_error *err)
{
    spim_channel_desc *own = &desc->channels[channel];
    const spim_label_style style =
        spim_scene_has(scene, SPIM_OPT_LABEL_STYLE)
            ? (spim_label_style)spim_scene_number(scene, SPIM_OPT_LABEL_STYLE, 0)
        : own->mode->shares_ray ? SPIM_LABELS_LIT
                                : SPIM_LABELS_FLAT;
    if (!own->mode->is_plane)
        own->mode = style == SPIM_LABELS_LIT ? &spim_lit_label_mode : &spim_label_mode;
    own->is_outlined = style == SPIM_LABELS_OUTLINE;
    own->occlusion = own->is_outlined ? "outline_labels" : own->mode->occlusion;
    own->keep = spim_label_mode.reduce_by;
    own->is_labels = own->nearest = true;
    own->color.map = NULL;
    own->window[0] = (spim_atom){.number = 0};
    own->window[1] = (spim_atom){.number = 1};
    const spim_value *ids = &scene->values[SPIM_OPT_LABEL_IDS];
    return ids->count ? pick(ids, fusions, &desc->instances[own->first], err) : SPIM_OK;
}
