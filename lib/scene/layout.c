#include "scene/layout.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

typedef struct {
    const spim_scene *scene;
    spim_source *const *sources;
    int64_t channels; /* of all inputs; a channel's `number` counts across them */
} inputs;

static bool is_calibrated(const spim_source *source)
{
    return source->info.voxel_size_um[0] > 0;
}

/* Channels of one specimen often lose their calibration in one of the files. */
static const spim_source *calibration_for(const inputs *all, const spim_source *source)
{
    for (int i = 0; i < all->scene->input_count && !is_calibrated(source); i++)
        if (is_calibrated(all->sources[i])) return all->sources[i];
    return source;
}

static spim_affine placement(const inputs *all, const spim_source *source)
{
    if (spim_scene_has(all->scene, SPIM_OPT_VOXEL_SIZE))
        return spim_affine_scaling(spim_scene_vec(all->scene, SPIM_OPT_VOXEL_SIZE, 0));
    return calibration_for(all, source)->world_from_voxel;
}

static void explain_placement(const inputs *all, const spim_source *source, spim_logger *logger)
{
    const spim_source *model = calibration_for(all, source);
    if (spim_scene_has(all->scene, SPIM_OPT_VOXEL_SIZE)) return;
    if (model != source)
        spim_log(logger, SPIM_LOG_NOTE, "'%s' states no voxel size; taking that of '%s'",
                 source->name, model->name);
    else if (!is_calibrated(source))
        spim_log(logger, SPIM_LOG_NOTE,
                 "'%s' states no voxel size; taking voxels as cubes (--voxel-size sets it)",
                 source->name);
    else if (source->info.voxel_size_um[2] == 0 && source->info.shape.z > 1)
        spim_log(logger, SPIM_LOG_NOTE,
                 "'%s' states no z step; taking the pixel size, %g µm (--voxel-size sets it)",
                 source->name, source->info.voxel_size_um[0]);
}

/* The crop is in voxels of the first input. Other inputs keep the voxels at the same place. */
static spim_status crop_of(const inputs *all, const spim_source *source, spim_box *box,
                           spim_error *err)
{
    *box = spim_source_box(source);
    if (!spim_scene_has(all->scene, SPIM_OPT_CROP)) return SPIM_OK;
    spim_affine first = placement(all, all->sources[0]), own = placement(all, source);
    const spim_atom *ends = all->scene->values[SPIM_OPT_CROP].atoms;
    for (int axis = 0; axis < 3; axis++, ends += 2) {
        double scale = spim_vec_length(first.column[axis]) / spim_vec_length(own.column[axis]);
        double side = (double)box->stop[axis], start = 0, stop = side;
        if (ends[0].kind != SPIM_ATOM_OPEN) start = floor(ends[0].number * scale + 1e-3);
        if (ends[1].kind != SPIM_ATOM_OPEN) stop = ceil(ends[1].number * scale - 1e-3);
        if (start >= fmin(stop, side))
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "option 'crop': nothing is left of '%s', which spans 0:%.0f along %c",
                             source->name, side, 'x' + axis);
        box->start[axis] = (int64_t)start;
        box->stop[axis] = (int64_t)fmin(stop, side);
    }
    return SPIM_OK;
}

/* An input with one time point, such as a mask, stands beside every time point of the others. */
static spim_status time_of(const inputs *all, const spim_source *source, int64_t *time,
                           spim_error *err)
{
    int64_t longest = 1, count = source->info.shape.t;
    for (int i = 0; i < all->scene->input_count; i++)
        longest = spim_max(longest, all->sources[i]->info.shape.t);
    *time =
        count == 1 && longest > 1 ? 0 : (int64_t)spim_scene_number(all->scene, SPIM_OPT_TIME, 0);
    if (*time < count) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "option 'time': '%s' has no time point %" PRId64 "; choose from 0 to %" PRId64,
                     source->name, *time, count - 1);
}

static spim_source *source_of(const inputs *all, int64_t number, int64_t *channel)
{
    spim_source *const *source = all->sources;
    for (*channel = number; *channel >= (*source)->info.shape.c; source++)
        *channel -= (*source)->info.shape.c;
    return *source;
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
        const spim_source *source = source_of(all, *number, &channel);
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
    shown->color = spim_default_color(key.place, key.shown);
    return color ? spim_channel_color_parse(color->word, &shown->color, err) : SPIM_OK;
}

static const char *color_in_file(const spim_shown *shown)
{
    return shown->source->channels[shown->region.channel].info.color;
}

static spim_status use_colors_of_files(spim_layout *layout, spim_error *err)
{
    for (int c = 0; c < layout->count; c++)
        if (!color_in_file(&layout->channels[c])) return SPIM_OK;
    for (int c = 0; c < layout->count; c++) {
        spim_shown *shown = &layout->channels[c];
        SPIM_TRY(spim_channel_color_parse(color_in_file(shown), &shown->color, err));
    }
    return SPIM_OK;
}

static spim_status choose_channels(const inputs *all, spim_layout *layout, spim_error *err)
{
    const spim_value *named = &all->scene->values[SPIM_OPT_CHANNELS];
    bool every = !named->count || (named->count == 1 && spim_same_word(named->atoms->word, "all"));
    int64_t count = every ? all->channels : named->count;
    if (count < 1 || count > SPIM_MAX_SHOWN)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the inputs have %" PRId64
                         " channels, and a picture may show %d; pick some "
                         "with --channels",
                         count, SPIM_MAX_SHOWN);
    SPIM_TRY(check_lists(all, (int)count, err));
    layout->channels = calloc((size_t)count, sizeof *layout->channels);
    if (!layout->channels) return spim_fail_memory(err, "the channels");

    layout->count = (int)count;
    for (int place = 0; place < layout->count; place++) {
        spim_shown *shown = &layout->channels[place];
        channel_key key = {place, layout->count, place};
        if (!every) SPIM_TRY(find_channel(all, named->atoms[key.place].word, &key.number, err));
        shown->source = source_of(all, key.number, &shown->region.channel);
        shown->world_from_voxel = placement(all, shown->source);
        SPIM_TRY(time_of(all, shown->source, &shown->region.time, err));
        SPIM_TRY(crop_of(all, shown->source, &shown->region.box, err));
        SPIM_TRY(read_look(all->scene, key, shown, err));
    }
    bool automatic = count > 1 && !spim_scene_has(all->scene, SPIM_OPT_COLOR);
    return automatic ? use_colors_of_files(layout, err) : SPIM_OK;
}

/* Hidden channels count too, so that switching one off does not move the camera. */
static void measure_world(const inputs *all, spim_layout *layout)
{
    layout->whole = layout->cropped = spim_bounds_empty();
    layout->finest_pixel = INFINITY;
    layout->calibrated = spim_scene_has(all->scene, SPIM_OPT_VOXEL_SIZE);
    for (int i = 0; i < all->scene->input_count; i++) {
        const spim_source *source = all->sources[i];
        spim_affine map = placement(all, source);
        spim_box box = spim_source_box(source);
        layout->whole = spim_bounds_join_mapped(layout->whole, &map, spim_box_bounds(box));
        if (!crop_of(all, source, &box, NULL))
            layout->cropped = spim_bounds_join_mapped(layout->cropped, &map, spim_box_bounds(box));
        for (int axis = 0; axis < 2; axis++)
            layout->finest_pixel = fmin(layout->finest_pixel, spim_vec_length(map.column[axis]));
        layout->calibrated |= is_calibrated(source);
    }
}

spim_status spim_layout_build(const spim_scene *scene, spim_source *const *sources,
                              spim_layout *layout, spim_error *err)
{
    *layout = (spim_layout){0};
    inputs all = {scene, sources, 0};
    for (int i = 0; i < scene->input_count; i++) all.channels += sources[i]->info.shape.c;
    SPIM_TRY(choose_channels(&all, layout, err));
    measure_world(&all, layout);
    return SPIM_OK;
}

void spim_layout_explain(const spim_scene *scene, spim_source *const *sources, spim_logger *logger)
{
    inputs all = {scene, sources, 0};
    for (int i = 0; i < scene->input_count; i++) explain_placement(&all, sources[i], logger);
    spim_box box = spim_source_box(sources[0]);
    for (int axis = 0; axis < 3 && spim_scene_has(scene, SPIM_OPT_CROP); axis++)
        if (spim_scene_number(scene, SPIM_OPT_CROP, 2 * axis + 1) > (double)box.stop[axis])
            spim_log(logger, SPIM_LOG_NOTE, "the crop ends at %c = %" PRId64 ", where '%s' does",
                     'x' + axis, box.stop[axis], sources[0]->name);
}

void spim_layout_clear(spim_layout *layout)
{
    free(layout->channels);
    *layout = (spim_layout){0};
}
