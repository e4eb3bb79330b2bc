#include "scene/layout.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

typedef struct {
    const spim_scene *scene;
    const spim_sources *sources;
    const spim_world *world;
    int64_t channels; /* of all inputs */
} inputs;

static inputs inputs_of(const spim_scene *scene, const spim_sources *sources,
                        const spim_world *world)
{
    inputs all = {scene, sources, world, 0};
    for (int i = 0; i < scene->input_count; i++) all.channels += sources->at[i]->info.shape.c;
    return all;
}

/* An input with one time point, such as a mask, stands beside every time point of the others. */
static spim_status time_of(const inputs *all, const spim_source *source, int64_t *time,
                           spim_error *err)
{
    int64_t longest = 1, count = source->info.shape.t;
    for (int i = 0; i < all->scene->input_count; i++)
        longest = spim_max(longest, all->sources->at[i]->info.shape.t);
    *time =
        count == 1 && longest > 1 ? 0 : (int64_t)spim_scene_number(all->scene, SPIM_OPT_TIME, 0);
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
    while (source->input) source = source->input;
    const spim_affine map = spim_finest_from_level(source);
    return (spim_vec){{map.column[0].at[0], map.column[1].at[1], map.column[2].at[2]}};
}

/* `number` is -1 for the labels, which the first series alone has. */
static spim_status locate(const inputs *all, int series, int64_t number, spim_shown *shown,
                          spim_error *err)
{
    spim_source *source = all->sources->labels;
    shown->region.channel = 0;
    if (number >= 0)
        source = all->sources->at[series * all->scene->input_count +
                                  input_of(all, number, &shown->region.channel)];
    shown->source = source;
    shown->version = spim_source_version(source);
    shown->number = number;
    shown->voxel_steps = voxel_steps_of(source);
    shown->is_skewed = spim_scene_has(all->scene, SPIM_OPT_DESKEW);
    SPIM_TRY(time_of(all, source, &shown->region.time, err));
    shown->world_from_voxel =
        spim_placement(all->scene, all->sources, source, shown->region.time, shown->region.channel);
    shown->region.box = spim_crop_of(all->scene, all->world, source, &shown->world_from_voxel);
    bool present = shown->region.channel < source->info.shape.c && (number >= 0 || !series);
    if (!present) shown->region.box = (spim_box){0};
    shown->is_labels = number < 0 || (present && source->channels[shown->region.channel].is_labels);
    return SPIM_OK;
}

spim_status spim_layout_find(const spim_scene *scene, const spim_sources *sources,
                             const spim_world *world, int64_t number, spim_shown *shown,
                             spim_error *err)
{
    inputs all = inputs_of(scene, sources, world);
    if (number >= 0 && number < all.channels) return locate(&all, 0, number, shown, err);
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "there is no channel %" PRId64 "; choose from 0 to %" PRId64, number,
                     all.channels - 1);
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

static spim_status read_look(const spim_scene *scene, channel_key key, spim_shown *shown,
                             spim_error *err)
{
    const spim_atom *window = item_for(scene, SPIM_OPT_WINDOW, key);
    const spim_atom *iso = item_for(scene, SPIM_OPT_ISO, key);
    const spim_atom *color = item_for(scene, SPIM_OPT_COLOR, key);
    shown->mode = (spim_mode)item_for(scene, SPIM_OPT_MODE, key)->number;
    shown->gamma = item_for(scene, SPIM_OPT_GAMMA, key)->number;
    shown->iso = iso ? iso->number : NAN;
    shown->density =
        item_for(scene, shown->mode == SPIM_MODE_BLEND ? SPIM_OPT_OPACITY : SPIM_OPT_ATTENUATION,
                 key)
            ->number;
    for (int end = 0; end < 2; end++)
        shown->window[end] = window ? window[end] : (spim_atom){.kind = SPIM_ATOM_OPEN};
    shown->nearest =
        spim_scene_number(scene, SPIM_OPT_INTERPOLATION, 0) == SPIM_INTERPOLATION_NEAREST;
    shown->color = spim_default_color(key.place, key.shown);
    return color ? spim_channel_color_parse(color->word, &shown->color, err) : SPIM_OK;
}

static const char *color_in_file(const spim_shown *shown)
{
    return shown->source->channels[shown->region.channel].info.color;
}

static spim_status use_colors_of_files(spim_layout *layout, spim_error *err)
{
    for (int c = 0; c < layout->data_count; c++)
        if (!color_in_file(&layout->channels[c])) return SPIM_OK;
    for (int c = 0; c < layout->data_count; c++) {
        spim_shown *shown = &layout->channels[c];
        SPIM_TRY(spim_channel_color_parse(color_in_file(shown), &shown->color, err));
    }
    return SPIM_OK;
}

/* Labels are names, not amounts: no mode may mix them, and they have no window. */
static void look_like_labels(spim_shown *shown, bool sliced)
{
    shown->mode = sliced ? SPIM_MODE_SLICE : SPIM_MODE_FIRST_LABEL;
    shown->nearest = true;
    shown->color.map = NULL;
    shown->window[0] = (spim_atom){.number = 0};
    shown->window[1] = (spim_atom){.number = 1};
}

static spim_status hold_piece(const inputs *all, int series, int64_t number, spim_shown *shown,
                              spim_error *err)
{
    spim_status status = locate(all, series, number, shown, err);
    spim_source_hold(shown->source);
    return status;
}

static spim_status make_room(const inputs *all, int64_t count, spim_layout *layout, spim_error *err)
{
    int64_t with_labels = count + (all->sources->labels != NULL);
    if (count < 1 || with_labels > SPIM_MAX_SHOWN)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the inputs have %" PRId64 " channels, and a picture may show %d; pick "
                         "some with --channels",
                         with_labels, SPIM_MAX_SHOWN);
    SPIM_TRY(check_lists(all, (int)count, err));
    layout->channels = calloc((size_t)(with_labels * all->sources->series), sizeof(spim_shown));
    layout->inputs = calloc((size_t)all->scene->input_count, sizeof(void *));
    if (!layout->channels || !layout->inputs) return spim_fail_memory(err, "the channels");
    for (int i = 0; i < all->scene->input_count; i++)
        layout->inputs[layout->input_count++] = spim_source_hold(all->sources->at[i]);
    layout->data_count = (int)count;
    layout->count = (int)with_labels;
    layout->series = all->sources->series;
    return SPIM_OK;
}

static spim_status choose_channels(const inputs *all, spim_layout *layout, spim_error *err)
{
    const spim_value *named = &all->scene->values[SPIM_OPT_CHANNELS];
    bool every = !named->count || (named->count == 1 && spim_same_word(named->atoms->word, "all"));
    SPIM_TRY(make_room(all, every ? all->channels : named->count, layout, err));
    for (int place = 0; place < layout->data_count; place++) {
        spim_shown *shown = &layout->channels[place];
        channel_key key = {place, layout->data_count, place};
        if (!every) SPIM_TRY(find_channel(all, named->atoms[key.place].word, &key.number, err));
        SPIM_TRY(hold_piece(all, 0, key.number, shown, err));
        SPIM_TRY(read_look(all->scene, key, shown, err));
    }
    if (layout->count > layout->data_count) {
        spim_shown *labels = &layout->channels[layout->data_count];
        *labels = layout->channels[0];
        SPIM_TRY(hold_piece(all, 0, -1, labels, err));
    }
    if (layout->data_count > 1 && !spim_scene_has(all->scene, SPIM_OPT_COLOR))
        SPIM_TRY(use_colors_of_files(layout, err));
    for (spim_shown *shown = layout->channels; shown < layout->channels + layout->count; shown++)
        if (shown->is_labels) look_like_labels(shown, shown->mode == SPIM_MODE_SLICE);
    return SPIM_OK;
}

static spim_status add_series(const inputs *all, spim_layout *layout, spim_error *err)
{
    for (int i = layout->count; i < spim_layout_pieces(layout); i++) {
        spim_shown *shown = &layout->channels[i];
        *shown = layout->channels[i % layout->count];
        SPIM_TRY(hold_piece(all, i / layout->count, shown->number, shown, err));
        if (spim_mode_absorbs(shown->mode) || shown->mode == SPIM_MODE_SUM)
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "option 'series': the mode %s cannot join tiles that may overlap; "
                             "choose another mode, or one series",
                             spim_options[SPIM_OPT_MODE].option.choices[shown->mode]);
    }
    return SPIM_OK;
}

spim_status spim_layout_build(const spim_scene *scene, const spim_sources *sources,
                              spim_layout *layout, spim_error *err)
{
    *layout = (spim_layout){0};
    inputs all = inputs_of(scene, sources, &layout->world);
    SPIM_TRY(spim_world_measure(scene, sources, &layout->world, err));
    SPIM_TRY(choose_channels(&all, layout, err));
    return add_series(&all, layout, err);
}

const spim_source *spim_layout_source(const spim_layout *layout, int index)
{
    if (index < layout->input_count) return layout->inputs[index];
    const bool has_labels = layout->count > layout->data_count;
    return has_labels && index == layout->input_count ? layout->channels[layout->data_count].source
                                                      : NULL;
}

void spim_layout_clear(spim_layout *layout)
{
    for (int i = 0; i < spim_layout_pieces(layout); i++)
        spim_source_destroy(layout->channels[i].source);
    for (int i = 0; i < layout->input_count; i++) spim_source_destroy(layout->inputs[i]);
    free(layout->inputs);
    free(layout->channels);
    *layout = (spim_layout){0};
}
