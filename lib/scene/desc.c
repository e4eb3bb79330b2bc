#include "scene/desc.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "scene/clock.h"
#include "scene/fusing.h"
#include "scene/labeling.h"
#include "scene/saved_view.h"
#include "scene/tiles.h"

typedef struct {
    const spim_scene *scene;
    const spim_sources *sources;
    const spim_world *world;
    int64_t channels; /* of all inputs */
    int64_t longest;  /* their most time points */
    bool is_picture;
} inputs;

static inputs inputs_of(const spim_scene *scene, const spim_sources *sources,
                        const spim_world *world)
{
    inputs all = {scene, sources, world, 0};
    for (int i = 0; i < scene->input_count; i++) {
        all.channels += sources->at[i]->info.shape.c;
        all.longest = spim_max(all.longest, sources->at[i]->info.shape.t);
    }
    return all;
}

/* An input with one time point, such as a mask, stands beside every time point of the others. */
static spim_status time_of(const inputs *all, const spim_source *source, bool is_labels,
                           int64_t *time, spim_error *err)
{
    const int64_t count = source->info.shape.t;
    *time = count == 1 && all->longest > 1
                ? 0
                : spim_time_shown(spim_clock_lead(all->scene, all->sources),
                                  (int64_t)spim_scene_number(all->scene, SPIM_OPT_TIME, 0), source,
                                  is_labels);
    if (*time < count) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "option 'time': '%s' has no time point %" PRId64 "; choose from 0 to %" PRId64,
                     source->name, *time, count - 1);
}

static int input_of(const inputs *all, int64_t number, int64_t *channel)
{
    int input = 0;
    for (*channel = number; *channel >= all->sources->at[input]->info.shape.c; input++)
        *channel -= all->sources->at[input]->info.shape.c;
    return input;
}

static spim_vec voxel_steps_of(const spim_source *source)
{
    const spim_affine map = spim_finest_from_level(spim_source_unfiltered(source));
    return (spim_vec){{map.column[0].at[0], map.column[1].at[1], map.column[2].at[2]}};
}

/* Completes an instance that has its source, region and map. */
static void cut_out(const inputs *all, spim_instance *instance)
{
    const spim_source *source = instance->source;
    spim_region *region = &instance->region;
    instance->version = spim_source_version(source);
    instance->voxel_steps = voxel_steps_of(source);
    region->box = region->channel < source->info.shape.c
                      ? spim_crop_of(all->scene, all->world, source, &instance->world_from_voxel)
                      : (spim_box){0};
}

/* `number` is -1 for the labels. */
static spim_status locate(const inputs *all, int series, int64_t number, spim_instance *instance,
                          spim_error *err)
{
    spim_region *region = &instance->region;
    region->channel = 0;
    const int index =
        number < 0 ? SPIM_THE_LABELS
                   : series * all->scene->input_count + input_of(all, number, &region->channel);
    instance->source = spim_sources_at(all->sources, index);
    instance->is_skewed = spim_placement_skews(all->scene, all->sources, index);
    SPIM_TRY(time_of(all, instance->source, number < 0, &region->time, err));
    instance->world_from_voxel =
        spim_placement(all->scene, all->sources, index, region->time, region->channel);
    cut_out(all, instance);
    return SPIM_OK;
}

/* All of the channel's series as one. Its source is held, even after a failure. */
static spim_status locate_fused(const inputs *all, int64_t number, spim_instance *instance,
                                spim_error *err)
{
    const int input = input_of(all, number, &instance->region.channel);
    SPIM_TRY(spim_fuse_tiles(all->scene, all->sources, input, &instance->source, err));
    spim_affine *map = &instance->world_from_voxel;
    *map = instance->source->world_from_voxel;
    map->shift = spim_vec_sub(map->shift, instance->source->series_zero);
    cut_out(all, instance);
    return time_of(all, instance->source, false, &instance->region.time, err);
}

spim_status spim_instance_find(const spim_scene *scene, const spim_sources *sources, int64_t number,
                               spim_instance *instance, spim_error *err)
{
    spim_world world;
    SPIM_TRY(spim_world_measure(scene, sources, &world, err));
    inputs all = inputs_of(scene, sources, &world);
    if (number < 0 || number >= all.channels)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "there is no channel %" PRId64 "; choose from 0 to %" PRId64, number,
                         all.channels - 1);
    SPIM_TRY(locate(&all, 0, number, instance, err));
    spim_find_signal(scene, instance);
    return SPIM_OK;
}

static spim_status find_channel(const inputs *all, const char *word, int64_t *number,
                                spim_error *err)
{
    double parsed;
    if (spim_parse_number(word, &parsed) && parsed >= 0 && parsed < (double)all->channels &&
        parsed == floor(parsed)) {
        *number = (int64_t)parsed;
        return SPIM_OK;
    }
    const char *names[32] = {0};
    for (*number = 0; *number < all->channels; ++*number) {
        int64_t channel;
        const spim_source *source = all->sources->at[input_of(all, *number, &channel)];
        if (spim_same_word(word, source->channels[channel].name)) return SPIM_OK;
        if (*number + 1 < SPIM_COUNT(names)) names[*number] = source->channels[channel].name;
    }
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "option 'channels': there is no channel '%s' among the numbers 0 to %" PRId64
                     " or the names%s",
                     word, all->channels - 1, spim_hint(word, names).text);
}

/* A list with an item for every channel of the inputs still works when fewer are shown. */
static spim_status check_lists(const inputs *all, int shown, spim_error *err)
{
    for (spim_option_id id = 0; id < SPIM_OPT_COUNT; id++) {
        int items = all->scene->values[id].count / spim_param_width(&spim_options[id]);
        if (spim_options[id].option.per_channel && items > 1 && items != shown &&
            items != all->channels)
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "option '%s' has %d items for %d channel%s; give one for each, or one "
                             "for all",
                             spim_options[id].option.name, items, shown, shown == 1 ? "" : "s");
    }
    return SPIM_OK;
}

typedef struct {
    int place, shown;
    int64_t number;
} channel_key;

/* NULL if the option is left automatic. */
static const spim_atom *item_for(const spim_scene *scene, spim_option_id id, channel_key key)
{
    const spim_value *value = &scene->values[id];
    int64_t width = spim_param_width(&spim_options[id]), items = value->count / width;
    if (items <= 1) return value->atoms;
    return value->atoms + width * (items == key.shown ? key.place : key.number);
}

static spim_status read_look(const spim_scene *scene, channel_key key, spim_channel_desc *channel,
                             spim_error *err)
{
    const spim_atom *window = item_for(scene, SPIM_OPT_WINDOW, key);
    const spim_atom *iso = item_for(scene, SPIM_OPT_ISO, key);
    const spim_atom *color = item_for(scene, SPIM_OPT_COLOR, key);
    const spim_mode_row *mode = &spim_modes[(int)item_for(scene, SPIM_OPT_MODE, key)->number];
    const spim_atom *density = mode->absorbs ? item_for(scene, mode->density, key) : NULL;
    *channel = (spim_channel_desc){
        .number = key.number,
        .mode = mode,
        .keep = mode->reduce_by,
        .occlusion = spim_scene_number(scene, SPIM_OPT_OCCLUSION, 0) != 0 ? mode->occlusion : NULL,
        .nearest =
            spim_scene_number(scene, SPIM_OPT_INTERPOLATION, 0) == SPIM_INTERPOLATION_NEAREST,
        .color = spim_default_color(key.place, key.shown),
        .gamma = item_for(scene, SPIM_OPT_GAMMA, key)->number,
        .iso = iso ? iso->number : NAN,
        .density = density ? density->number : 0};
    if (mode->absorbs && !density) spim_parse_number(mode->usual_density, &channel->density);
    const spim_atom *curve = item_for(scene, SPIM_OPT_OPACITY_CURVE, key);
    if (curve) SPIM_TRY(spim_opacity_curve_parse(curve->word, &channel->curve, err));
    for (int end = 0; end < 2; end++)
        channel->window[end] = window ? window[end] : (spim_atom){.kind = SPIM_ATOM_OPEN};
    return color ? spim_channel_color_parse(color->word, &channel->color, err) : SPIM_OK;
}

static const spim_channel *in_file(const spim_render_desc *desc, int channel)
{
    const spim_instance *first = &desc->instances[desc->channels[channel].first];
    return &first->source->channels[first->region.channel];
}

static spim_status use_colors_of_files(spim_render_desc *desc, spim_error *err)
{
    for (int c = 0; c < desc->data_count; c++)
        if (!in_file(desc, c)->info.color) return SPIM_OK;
    for (int c = 0; c < desc->data_count; c++)
        SPIM_TRY(
            spim_channel_color_parse(in_file(desc, c)->info.color, &desc->channels[c].color, err));
    return SPIM_OK;
}

/* Only a ray's extreme is right when overlapping tiles are cast one by one. */
static spim_status add_instances(const inputs *all, int place, spim_render_desc *desc,
                                 spim_error *err)
{
    spim_channel_desc *channel = &desc->channels[place];
    int64_t own = 0;
    const int input = channel->number < 0 ? SPIM_THE_LABELS : input_of(all, channel->number, &own);
    const int tiles = input < 0 ? 1 : spim_series_of_input(all->scene, all->sources, input);
    const bool stay_apart =
        channel->mode->extreme || (all->is_picture && spim_mode_shows_tiles(channel->mode) &&
                                   spim_scene_number(all->scene, SPIM_OPT_TILE_COLORS, 0) != 0);
    const bool fuses =
        tiles > 1 && (!stay_apart || all->sources->at[input]->channels[own].is_labels);
    channel->owner = place;
    channel->first = desc->instance_count;
    channel->count = fuses ? 1 : tiles;
    for (int series = 0; series < channel->count; series++) {
        spim_instance *instance = &desc->instances[desc->instance_count++];
        instance->channel = place;
        if (fuses) return locate_fused(all, channel->number, instance, err);
        const spim_status status = locate(all, series, channel->number, instance, err);
        spim_source_hold(instance->source);
        SPIM_TRY(status);
    }
    return SPIM_OK;
}

spim_status spim_desc_add_channel(spim_render_desc *desc, int owner, spim_channel_desc **out,
                                  spim_error *err)
{
    if (desc->channel_count == SPIM_MAX_SHOWN)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "a picture may show %d channels, with their labels and their tiles' "
                         "colours; pick some with --channels",
                         SPIM_MAX_SHOWN);
    spim_channel_desc *grown =
        realloc(desc->channels, (size_t)(desc->channel_count + 1) * sizeof *grown);
    if (!grown) return spim_fail_memory(err, "the channels");
    desc->channels = grown;
    *out = &grown[desc->channel_count++];
    **out = grown[owner];
    (*out)->first = desc->instance_count;
    (*out)->count = 0;
    return SPIM_OK;
}

spim_status spim_desc_add_instance(spim_render_desc *desc, int model, spim_error *err)
{
    spim_instance *grown =
        realloc(desc->instances, (size_t)(desc->instance_count + 1) * sizeof *grown);
    if (!grown) return spim_fail_memory(err, "the channels");
    desc->instances = grown;
    spim_instance *added = &grown[desc->instance_count++];
    *added = grown[model];
    added->channel = desc->channel_count - 1;
    desc->channels[added->channel].count++;
    spim_source_hold(added->source);
    return SPIM_OK;
}

/* The channel gets the signal, and its labels move to one that it owns. */
static spim_status lay_labels_over(const inputs *all, int channel, spim_render_desc *desc,
                                   spim_error *err)
{
    const int first = desc->channels[channel].first;
    spim_instance signal = desc->instances[first];
    if (!spim_find_signal(all->scene, &signal)) return SPIM_OK;
    SPIM_TRY(spim_desc_add_channel(desc, channel, &(spim_channel_desc *){0}, err));
    SPIM_TRY(spim_desc_add_instance(desc, first, err));
    spim_source_hold(signal.source);
    spim_source_destroy(desc->instances[first].source);
    desc->instances[first] = signal;
    return SPIM_OK;
}

static spim_status make_room(const inputs *all, int64_t count, spim_render_desc *desc,
                             spim_error *err)
{
    int64_t with_labels = count + (all->sources->labels != NULL);
    if (count < 1 || with_labels > SPIM_MAX_SHOWN)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the inputs have %" PRId64 " channels, and a picture may show %d; pick "
                         "some with --channels",
                         with_labels, SPIM_MAX_SHOWN);
    SPIM_TRY(check_lists(all, (int)count, err));
    desc->channels = calloc((size_t)with_labels, sizeof *desc->channels);
    desc->instances = calloc((size_t)(with_labels * all->sources->series), sizeof *desc->instances);
    desc->inputs = calloc((size_t)all->scene->input_count, sizeof(void *));
    if (!desc->channels || !desc->instances || !desc->inputs)
        return spim_fail_memory(err, "the channels");
    for (int i = 0; i < all->scene->input_count; i++)
        desc->inputs[desc->input_count++] = spim_source_hold(all->sources->at[i]);
    desc->data_count = (int)count;
    desc->channel_count = (int)with_labels;
    return SPIM_OK;
}

static bool is_inactive(const inputs *all, int64_t number)
{
    int64_t channel;
    const spim_source *source = all->sources->at[input_of(all, number, &channel)];
    for (int64_t c = 0; c < source->info.shape.c && source->channels[channel].is_inactive; c++)
        if (!source->channels[c].is_inactive) return true;
    return false; /* no input is hidden whole */
}

static spim_status choose_channels(const inputs *all, spim_render_desc *desc, spim_error *err)
{
    const spim_value *named = &all->scene->values[SPIM_OPT_CHANNELS];
    bool every = !named->count || (named->count == 1 && spim_same_word(named->atoms->word, "all"));
    int64_t count = every ? all->channels : named->count;
    for (int64_t number = 0; number < all->channels && !named->count; number++)
        count -= is_inactive(all, number);
    desc->hides_inactive = every && count < all->channels;
    SPIM_TRY(make_room(all, count, desc, err));
    for (int place = 0; place < desc->data_count; place++) {
        channel_key key = {place, desc->data_count,
                           place ? desc->channels[place - 1].number + 1 : 0};
        while (desc->hides_inactive && is_inactive(all, key.number)) key.number++;
        if (!every) SPIM_TRY(find_channel(all, named->atoms[key.place].word, &key.number, err));
        SPIM_TRY(read_look(all->scene, key, &desc->channels[place], err));
        SPIM_TRY(add_instances(all, place, desc, err));
    }
    if (all->sources->labels) {
        desc->channels[desc->data_count] = desc->channels[0];
        desc->channels[desc->data_count].number = -1;
        SPIM_TRY(add_instances(all, desc->data_count, desc, err));
    }
    for (int c = 0; c < desc->data_count && all->is_picture; c++)
        SPIM_TRY(lay_labels_over(all, c, desc, err));
    if (desc->data_count > 1 && !spim_scene_has(all->scene, SPIM_OPT_COLOR))
        SPIM_TRY(use_colors_of_files(desc, err));
    for (int c = 0; c < desc->channel_count; c++) {
        spim_channel_desc *channel = &desc->channels[c];
        if (channel->number < 0 || in_file(desc, c)->is_labels)
            SPIM_TRY(spim_show_as_labels(all->scene, all->sources->fusions, desc, c, err));
        spim_saved_view_take(&desc->instances[channel->first], channel);
    }
    return spim_desc_share_grid(desc, all->sources->fusions, err);
}

static spim_status find_mates(spim_render_desc *desc, spim_error *err)
{
    for (int c = 0, first_sharing = -1; c < desc->channel_count; c++) {
        spim_channel_desc *own = &desc->channels[c];
        if (own->mode->shares_ray && first_sharing < 0) first_sharing = c;
        own->lead = own->mode->shares_ray ? first_sharing : c;
        spim_channel_desc *lead = &desc->channels[own->lead];
        if (lead->mate_count == SPIM_MAX_MATES)
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "the mode %s takes at most %d channels; pick some with --channels",
                             own->mode->name, SPIM_MAX_MATES);
        lead->mates[lead->mate_count++] = c;
    }
    return SPIM_OK;
}

spim_vec spim_desc_compare_voxels(spim_render_desc *desc)
{
    spim_instance *const end = desc->instances + desc->instance_count;
    spim_vec finest = spim_affine_sides(&desc->instances->world_from_voxel);
    for (spim_instance *each = desc->instances; each < end; each++) {
        each->coarseness =
            desc->reduces_alike ? finest : spim_affine_sides(&each->world_from_voxel);
        for (int axis = 0; axis < 3; axis++)
            finest.at[axis] = fmin(finest.at[axis], each->coarseness.at[axis]);
    }
    for (spim_instance *each = desc->instances; each < end; each++)
        for (int axis = 0; axis < 3; axis++) each->coarseness.at[axis] /= finest.at[axis];
    return finest;
}

static double number_or(const spim_scene *scene, spim_option_id id, int index, double otherwise)
{
    return spim_scene_has(scene, id) ? spim_scene_number(scene, id, index) : otherwise;
}

static spim_status build(const spim_scene *scene, const spim_sources *sources, bool is_picture,
                         spim_logger *logger, spim_render_desc *desc, spim_error *err)
{
    *desc =
        (spim_render_desc){.only_channel = -1,
                           .look = spim_look_of(scene),
                           .bits = spim_scene_number(scene, SPIM_OPT_BITS, 0) == 0 ? 8 : 16,
                           .smooth = (int)ceil(spim_scene_number(scene, SPIM_OPT_SMOOTH, 0)),

                           .sees_through = spim_scene_number(scene, SPIM_OPT_SEE_THROUGH, 0) != 0,
                           .dense_rays = spim_scene_number(scene, SPIM_OPT_RAYS, 0) != 0,
                           .label_opacity = number_or(scene, SPIM_OPT_LABEL_OPACITY, 0, NAN),
                           .slab = number_or(scene, SPIM_OPT_SLAB, 0, INFINITY),
                           .has_reduce = spim_scene_has(scene, SPIM_OPT_REDUCE),
                           .reduce_is_stored = scene->is_stored[SPIM_OPT_REDUCE],
                           .has_level = spim_scene_has(scene, SPIM_OPT_LEVEL),
                           .exact = spim_scene_number(scene, SPIM_OPT_EXACT, 0) != 0,
                           .lead = spim_clock_lead(scene, sources),
                           .reduces_alike = spim_scene_places_separately(scene)};
    for (int axis = 0; axis < 3; axis++)
        desc->reduce[axis] = (int64_t)number_or(scene, SPIM_OPT_REDUCE, axis, 1);
    inputs all = inputs_of(scene, sources, &desc->world);
    all.is_picture = is_picture;
    SPIM_TRY(spim_world_measure(scene, sources, &desc->world, err));
    SPIM_TRY(choose_channels(&all, desc, err));
    if (is_picture) SPIM_TRY(spim_desc_mark_tiles(scene, sources, logger, desc, err));
    SPIM_TRY(find_mates(desc, err));
    desc->has_annotations = spim_scene_has(scene, SPIM_OPT_POINTS) ||
                            spim_scene_has(scene, SPIM_OPT_TRACKS) ||
                            spim_scene_has(scene, SPIM_OPT_SWC);
    SPIM_TRY(spim_lighting_parse(&scene->values[SPIM_OPT_LIGHT], &desc->lighting, err));
    if (desc->hides_inactive)
        spim_log(logger, SPIM_LOG_NOTE,
                 "hiding the channels that the file marks as inactive; --channels all shows them");
    desc->time_count = desc->lead ? desc->lead->info.shape.t : all.longest;
    spim_desc_compare_voxels(desc);
    return spim_camera_build(scene, &desc->world, logger, &desc->camera, err);
}

spim_status spim_desc_build(const spim_scene *scene, const spim_sources *sources,
                            spim_logger *logger, spim_render_desc *desc, spim_error *err)
{
    return build(scene, sources, false, logger, desc, err);
}

spim_status spim_desc_build_picture(const spim_scene *scene, const spim_sources *sources,
                                    spim_logger *logger, spim_render_desc *desc, spim_error *err)
{
    return build(scene, sources, true, logger, desc, err);
}

const spim_source *spim_desc_source(const spim_render_desc *desc, int index)
{
    if (index < desc->input_count) return desc->inputs[index];
    const spim_channel_desc *labels = &desc->channels[desc->data_count];
    const bool has_labels = desc->channel_count > desc->data_count && labels->number < 0;
    return has_labels && index == desc->input_count ? desc->instances[labels->first].source : NULL;
}

void spim_desc_clear(spim_render_desc *desc)
{
    for (int i = 0; i < desc->instance_count; i++) spim_source_destroy(desc->instances[i].source);
    for (int i = 0; i < desc->input_count; i++) spim_source_destroy(desc->inputs[i]);
    free(desc->inputs);
    free(desc->tiles);
    free(desc->instances);
    free(desc->channels);
    *desc = (spim_render_desc){0};
}

void spim_channel_set_offset(spim_channel_desc *channel, double offset)
{
    channel->offset = offset;
    channel->iso -= offset;
    for (int end = 0; end < 2; end++)
        if (channel->window[end].kind == SPIM_ATOM_NUMBER) channel->window[end].number -= offset;
}

spim_body spim_body_of(const spim_render_desc *desc, int channel)
{
    const spim_channel_desc *own = &desc->channels[channel];
    if (own->mode->shares_ray) return SPIM_CLOUDY;
    const bool is_translucent = own->is_labels && desc->label_opacity < 1;
    return own->mode->shows == SPIM_SHOWS_SURFACE && !is_translucent ? SPIM_SOLID : SPIM_CLEAR;
}

bool spim_hides_from(const spim_render_desc *desc, int channel, spim_body body)
{
    const spim_channel_desc *own = &desc->channels[channel];
    bool is_painted = false;
    for (int i = 0; i < own->mate_count; i++)
        is_painted |= spim_channel_is_painted(desc, own->mates[i]);
    return is_painted && spim_body_of(desc, channel) < body;
}

bool spim_is_hidden(const spim_render_desc *desc, int channel)
{
    const spim_body body = spim_body_of(desc, channel);
    for (int c = 0; c < desc->channel_count && !desc->sees_through; c++)
        if (spim_hides_from(desc, c, body)) return true;
    return false;
}

bool spim_hides_any(const spim_render_desc *desc)
{
    for (int c = 0; c < desc->channel_count; c++)
        if (spim_is_hidden(desc, c)) return true;
    return false;
}

double spim_head_start(const spim_render_desc *desc, int channel)
{
    const spim_channel_desc *own = &desc->channels[channel];
    const spim_vec sides = spim_affine_sides(&desc->instances[own->first].world_from_voxel);
    return own->is_labels ? 1.5 * fmax(fmax(sides.at[0], sides.at[1]), sides.at[2]) : 0;
}

uint64_t spim_opacity_hash(uint64_t hash, const spim_render_desc *desc, int channel,
                           const double window[2])
{
    const spim_channel_desc *own = &desc->channels[channel];
    const double facts[] = {window[0], window[1], own->gamma, spim_density_shown(desc, channel),
                            spim_bounds_longest_side(desc->world.whole)};
    return spim_hash(spim_hash(hash, facts, sizeof facts), &own->curve, sizeof own->curve);
}

const spim_color *spim_channel_map(const spim_channel_desc *channel)
{
    if (channel->mode->shows == SPIM_SHOWS_SURFACE) return NULL;
    if (channel->color.map) return &channel->color;
    return channel->mode->shows == SPIM_SHOWS_DEPTH ? spim_default_depth_map() : NULL;
}

void spim_painted_depths(const spim_render_desc *desc, double depths[2])
{
    spim_camera_depth_range(&desc->camera, desc->world.cropped, depths);
    depths[0] = fmax(depths[0], -desc->slab / 2);
    depths[1] = fmin(depths[1], desc->slab / 2);
}
