#include "scene/labeling.h"

#include <stdlib.h>

#include "base/text.h"
#include "scene/fusing.h"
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
