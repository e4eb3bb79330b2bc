#include "render/frame.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/common/label_code.h"
#include "scene/clock.h"
#include "volume/coding.h"

spim_status spim_picture_create(const spim_scene *scene, spim_picture **out, spim_error *err)
{
    SPIM_REQUIRE(scene, err);
    *out = calloc(1, sizeof **out);
    if (!*out) return spim_fail_memory(err, "a picture");
    (*out)->figure.scene = scene;
    return SPIM_OK;
}

void spim_picture_destroy(spim_picture *picture)
{
    if (!picture) return;
    spim_frame_destroy(picture->frame);
    spim_scene_destroy(picture->settled);
    spim_figure_clear(&picture->figure);
    free(picture);
}

static void windows_in_data_units(const spim_picture *picture, double *ends)
{
    const spim_render_desc *desc = &picture->figure.desc;
    for (int i = 0; i < 2 * desc->data_count; i++)
        ends[i] = picture->windows[i / 2][i % 2] + desc->channels[i / 2].offset;
}

/* Those that the rays met, which a preview takes from another level. */
static const spim_instance *instances_of(const spim_render_desc *desc, const spim_supply *supply)
{
    return supply->resident.count ? supply->resident.instances : desc->instances;
}

static void warn_of_voxels(const spim_render_desc *desc, const spim_supply *supply,
                           spim_logger *logger)
{
    const spim_instance *instances = instances_of(desc, supply);
    for (const spim_channel_desc *each = desc->channels;
         each < desc->channels + desc->channel_count; each++) {
        const spim_source *file = spim_source_unfiltered(instances[each->first].source);
        if (each->mode->extreme && spim_source_may_be_averaged(file))
            spim_log(logger, SPIM_LOG_WARNING,
                     "'%s' is shown at level %d of its pyramid, which may be averaged and so dims "
                     "single voxels; --exact shows them all",
                     file->name, file->opened_as.level);
    }
    for (int i = 0; i < desc->instance_count; i++)
        if (supply->known[i].statistics && supply->known[i].statistics->overflows)
            spim_log(
                logger, SPIM_LOG_WARNING,
                "'%s' has voxels that are infinite or past 3.4e38; they are left out, as NaN is",
                instances[i].source->name);
}

static void warn_of_picking(const spim_figure *figure, spim_logger *logger)
{
    for (int c = 0; c < figure->desc.channel_count; c++)
        if (figure->desc.channels[c].is_labels) return;
    if (spim_scene_has(figure->scene, SPIM_OPT_LABEL_IDS))
        spim_log(logger, SPIM_LOG_WARNING,
                 "option 'label-ids' has no effect, since nothing is shown as labels; give their "
                 "file as --labels");
}

static spim_status settle_channels(const spim_render_desc *desc, spim_scene *scene, spim_error *err)
{
    double numbers[SPIM_MAX_SHOWN];
    for (int c = 0; c < desc->data_count; c++) numbers[c] = (double)desc->channels[c].number;
    return spim_scene_set_numbers(scene, "channels", numbers, (size_t)desc->data_count, err);
}

spim_status spim_picture_settle(spim_picture *picture, const spim_plan *plan,
                                const spim_supply *supply, spim_logger *logger, spim_error *err)
{
    const spim_figure *figure = &picture->figure;
    warn_of_voxels(&figure->desc, supply, logger);
    warn_of_picking(figure, logger);
    spim_scene_destroy(picture->settled);
    SPIM_TRY(spim_scene_copy(figure->scene, &picture->settled, err));
    spim_scene *scene = picture->settled;
    SPIM_TRY(spim_grid_settle(&figure->grid, scene, err));
    if (figure->desc.hides_inactive) SPIM_TRY(settle_channels(&figure->desc, scene, err));
    SPIM_TRY(spim_scene_settle_stored(scene, spim_source_unfiltered(figure->desc.inputs[0]), err));

    const spim_open_params *opened = &figure->desc.inputs[0]->opened_as;
    const double series = opened->series, level = opened->level;
    const double factors[3] = {(double)supply->reduction[0], (double)supply->reduction[1],
                               (double)supply->reduction[2]};
    if (series > 0) SPIM_TRY(spim_scene_set_numbers(scene, "series", &series, 1, err));
    if (level > 0) SPIM_TRY(spim_scene_set_numbers(scene, "level", &level, 1, err));
    if (plan->terms.ranks && level == 0) SPIM_TRY(spim_scene_set(scene, "exact", "true", err));
    if (!supply->is_preview) SPIM_TRY(spim_scene_set_numbers(scene, "reduce", factors, 3, err));
    double ends[2 * SPIM_MAX_SHOWN];
    bool found_level = false;
    for (int c = 0; c < figure->desc.data_count; c++) {
        const spim_channel_desc *own = &figure->desc.channels[c];
        found_level |= own->mode->shows == SPIM_SHOWS_SURFACE && spim_window_outlines(own);
        ends[c] = spim_iso_level(own, picture->windows[c]) + own->offset;
    }
    if (found_level)
        SPIM_TRY(spim_scene_set_numbers(scene, "iso", ends, (size_t)figure->desc.data_count, err));
    windows_in_data_units(picture, ends);
    return spim_scene_set_numbers(scene, "window", ends, 2 * (size_t)figure->desc.data_count, err);
}

static void store(double to[3], spim_vec from)
{
    memcpy(to, from.at, sizeof from.at);
}

static void note_geometry(const spim_scene *scene, const spim_render_desc *desc,
                          spim_frame_geometry_info *geometry)
{
    const spim_camera *camera = &desc->camera;
    const spim_world *world = &desc->world;
    *geometry =
        (spim_frame_geometry_info){.perspective = camera->perspective,
                                   .shape = {desc->time_count, 0, world->grid_shape[2],
                                             world->grid_shape[1], world->grid_shape[0]},
                                   .time = (int64_t)spim_scene_number(scene, SPIM_OPT_TIME, 0),
                                   .time_s = spim_clock_of(scene, desc).now};
    store(geometry->right, camera->right);
    store(geometry->down, camera->down);
    store(geometry->forward, camera->forward);
    store(geometry->center, camera->center);
    store(geometry->whole_low, world->whole.low);
    store(geometry->whole_high, world->whole.high);
    store(geometry->crop_low, world->cropped.low);
    store(geometry->crop_high, world->cropped.high);
    spim_camera_matrices(scene, camera, world->whole, geometry->modelview, geometry->projection);
    for (int axis = 0; axis < 3; axis++) {
        geometry->voxel_size[axis] = spim_vec_length(world->world_from_grid.column[axis]);
        store(geometry->voxel_edges[axis], world->world_from_grid.column[axis]);
    }
    store(geometry->voxel_corner, world->world_from_grid.shift);
    for (int i = 0; i < desc->input_count; i++) {
        const spim_source_info *info = &desc->inputs[i]->info;

        geometry->shape.c += info->shape.c;
        const spim_source *file = spim_source_unfiltered(desc->inputs[i]);
        const int64_t series = file->parts ? file->part_count : file->info.series_count;
        geometry->series_count = spim_max(geometry->series_count, series);
        geometry->shows_all_series |= file->parts || world->series > 1;
        if (geometry->time_interval_s == 0) geometry->time_interval_s = info->time_interval_s;
    }
}

static void list_as_hidden(const spim_source *source, int64_t channel, spim_color color,
                           spim_frame_entry *entry)
{
    const spim_channel *own = &source->channels[channel];
    if (own->info.color) spim_channel_color_parse(own->info.color, &color, NULL);
    spim_format(entry->name, sizeof entry->name, "%s", own->name);
    entry->info =
        (spim_frame_channel_info){entry->name,          source->info.dtype,  own->is_labels, -1,
                                  .window = {NAN, NAN}, .range = {NAN, NAN}, .iso = NAN};
    memcpy(entry->info.rgb, color.rgb, sizeof color.rgb);
}

static bool has_label_codes(const spim_render_desc *desc, const spim_channel_desc *channel)
{
    return spim_labels_are_coded(desc->instances[channel->first].source, channel->is_labels);
}

static void list_as_shown(const spim_picture *picture, const spim_supply *supply, int place,
                          spim_frame_channel_info *info)
{
    const spim_channel_desc *channel = &picture->figure.desc.channels[place];
    const spim_source *source = picture->figure.desc.instances[channel->first].source;
    info->place = place;
    if (info->is_labels && !channel->is_labels) { /* they lie over their signal */
        info->is_labels = false;
        info->has_labels_over = true;
        info->dtype = source->info.dtype;
    }
    info->iso = spim_iso_level(channel, picture->windows[place]) + channel->offset;
    memcpy(info->rgb, channel->color.rgb, sizeof info->rgb);
    for (int i = channel->first; i < channel->first + channel->count; i++) {
        const spim_statistics *statistics = supply->known[i].statistics;
        if (!statistics || statistics->min > statistics->max) continue;
        info->range[0] = fmin(info->range[0], statistics->min);
        info->range[1] = fmax(info->range[1], statistics->max);
    }
    if (has_label_codes(&picture->figure.desc, channel))
        info->range[1] = spim_label_of_code((float)info->range[1]);
    for (int end = 0; end < 2; end++) {
        info->window[end] = picture->windows[place][end] + channel->offset;
        info->range[end] += channel->offset;
    }
}

static spim_status list_channels(const spim_picture *picture, const spim_supply *supply,
                                 spim_error *err)
{
    const spim_render_desc *desc = &picture->figure.desc;
    spim_frame *frame = picture->frame;
    int all = (int)frame->geometry.shape.c, number = 0;
    frame->channels = calloc((size_t)all, sizeof *frame->channels);
    if (!frame->channels) return spim_fail_memory(err, "a frame");
    for (int i = 0; i < desc->input_count; i++)
        for (int64_t c = 0; c < desc->inputs[i]->info.shape.c; c++, number++)
            list_as_hidden(desc->inputs[i], c, spim_default_color(number, all),
                           &frame->channels[number]);
    for (int place = desc->data_count - 1; place >= 0; place--)
        list_as_shown(picture, supply, place, &frame->channels[desc->channels[place].number].info);
    return SPIM_OK;
}

static size_t pixels_of(const spim_frame *frame)
{
    return (size_t)frame->info.width * (size_t)frame->info.height;
}

static spim_status create_layer(const spim_frame *frame, uint64_t is_wanted, size_t planes,
                                float **out, spim_error *err)
{
    if (!is_wanted) return SPIM_OK;
    const size_t count = pixels_of(frame) * (size_t)frame->info.channels * planes;
    *out = malloc(count * sizeof(float));
    if (!*out) return spim_fail_memory(err, "the picture's layers");
    for (size_t i = 0; i < count; i++) (*out)[i] = NAN;
    return SPIM_OK;
}

static void warn_of_empty_layers(const spim_render_desc *desc, uint64_t layers, spim_logger *logger)
{
    bool has_surface = false;
    for (int c = 0; c < desc->channel_count; c++) {
        const spim_mode_row *mode = desc->channels[c].mode;
        has_surface |= mode->shows == SPIM_SHOWS_SURFACE;
        if ((layers & SPIM_LAYER_DEPTH) && !mode->has_depth)
            spim_log(logger, SPIM_LOG_WARNING, "the mode %s has no depth; that layer is all NaN",
                     mode->name);
    }
    if ((layers & SPIM_LAYER_NORMALS) && !has_surface)
        spim_log(logger, SPIM_LOG_WARNING, "only the mode iso has normals; that layer is all NaN");
}

static spim_bitmap bitmap_of(const spim_frame *frame)
{
    const spim_frame_info *info = &frame->info;
    return (spim_bitmap){frame->pixels.data, (size_t)info->width * (size_t)info->bits / 2,
                         info->width, info->height, info->bits};
}

spim_status spim_picture_begin_frame(spim_picture *picture, const spim_caster *caster,
                                     const spim_supply *supply, spim_error *err)
{
    const spim_figure *figure = &picture->figure;
    const spim_render_desc *desc = &figure->panels->desc;
    const uint64_t layers = caster->params.layers;
    warn_of_empty_layers(desc, layers, caster->logger);
    spim_frame_destroy(picture->frame);
    spim_frame *frame = picture->frame = calloc(1, sizeof *frame);
    if (frame) frame->windows = malloc((size_t)desc->data_count * sizeof *picture->windows);
    if (!frame || !frame->windows) return spim_fail_memory(err, "a frame");
    frame->device = spim_device_hold(caster->device);
    frame->camera = spim_figure_camera(figure);
    frame->info = (spim_frame_info){
        .width = figure->grid.size[0],
        .height = figure->grid.size[1],
        .channels = desc->data_count,
        .bits = desc->bits,
        .transparent = desc->look.background[3] == 0,
        .calibrated = desc->world.calibrated,
        .pixel_size = {desc->camera.pixel_size[0], desc->camera.pixel_size[1]},
        .reduction = {supply->reduction[0], supply->reduction[1], supply->reduction[2]},
        .windows = frame->windows,
        .device = caster->device->facts.name,
        .loaded = supply->loaded,
        .level = instances_of(desc, supply)->source->opened_as.level,
        .skips_voxels = supply->skips_voxels};
    windows_in_data_units(picture, frame->windows);
    note_geometry(figure->scene, desc, &frame->geometry);
    SPIM_TRY(list_channels(picture, supply, err));
    SPIM_TRY(spim_host_block_take(frame->device, pixels_of(frame) * (size_t)desc->bits / 2,
                                  &frame->pixels, err));
    spim_figure_draw_gaps(figure, bitmap_of(frame));
    SPIM_TRY(create_layer(frame, layers & SPIM_LAYER_VALUES, 1, &frame->values, err));
    SPIM_TRY(create_layer(frame, layers & SPIM_LAYER_DEPTH, 1, &frame->depth, err));
    return create_layer(frame, layers & SPIM_LAYER_NORMALS, 3, &frame->normals, err);
}

spim_bitmap spim_picture_cell(const spim_picture *picture, const spim_panel *panel)
{
    return spim_bitmap_part(bitmap_of(picture->frame),
                            spim_grid_panel(&picture->figure.grid, panel->cell));
}

/* NULL if its layer was not asked for. */
static float *plane_of(const spim_frame *frame, int channel, int plane)
{
    float *layer = plane == PLANE_VALUE ? frame->values
                                        : (plane == PLANE_DEPTH ? frame->depth : frame->normals);
    int index = plane < PLANE_NORMAL ? channel : 3 * channel + plane - PLANE_NORMAL;
    return layer ? layer + (size_t)index * pixels_of(frame) : NULL;
}

spim_status spim_picture_take_layers(spim_picture *picture, const spim_panel *panel, int channel,
                                     const spim_film *film, spim_framebuffer *framebuffer,
                                     int64_t tile, spim_error *err)
{
    if (panel->samples > 1 || channel >= panel->desc.data_count) return SPIM_OK;
    const spim_rect cell = spim_grid_panel(&picture->figure.grid, panel->cell);
    const size_t width = (size_t)picture->frame->info.width;
    const spim_mode_row *mode = panel->desc.channels[channel].mode;
    const int64_t count = !mode->has_depth || panel->gives_only_values ? PLANE_VALUE + 1
                          : mode->shows == SPIM_SHOWS_SURFACE
                              ? PLANE_OCCLUSION
                              : spim_min(film->planes, PLANE_DEPTH + 1);
    for (int plane = 0; plane < count; plane++) {
        float *host = plane_of(picture->frame, channel, plane);
        if (host)
            SPIM_TRY(spim_framebuffer_download(
                framebuffer, SPIM_BUFFER_LAYERS, film->first_plane + plane, tile,
                host + (size_t)cell.start[1] * width + cell.start[0], width * sizeof *host, err));
    }
    return SPIM_OK;
}

void spim_picture_add_cost(spim_picture *picture, double kernel_ms)
{
    picture->frame->info.kernel_ms += kernel_ms;
    picture->frame->info.peak_device_bytes = spim_memory_peak(picture->frame->device);
}

/* Gives the values layer the data's own numbers. `desc` is that of the last panel to fill it. */
static void decode_values(const spim_render_desc *desc, spim_frame *frame, spim_logger *logger)
{
    const size_t count = pixels_of(frame);
    for (int c = 0; c < desc->data_count && frame->values; c++) {
        const spim_channel_desc *channel = &desc->channels[c];
        float *values = plane_of(frame, c, PLANE_VALUE);
        for (size_t i = 0; i < count && channel->offset != 0 && !channel->mode->shares_ray; i++)
            values[i] = (float)(values[i] + channel->offset);
        if (!has_label_codes(desc, channel)) continue;
        bool rounds = false;
        for (size_t i = 0; i < count; i++) {
            rounds |= values[i] > LAST_PLAIN_LABEL;
            values[i] = spim_label_of_code(values[i]);
        }
        if (rounds)
            spim_log(logger, SPIM_LOG_WARNING,
                     "the values layer is float32, which rounds labels past %d; --measure lists "
                     "them exactly",
                     LAST_PLAIN_LABEL);
    }
}

spim_status spim_picture_finish(spim_picture *picture, spim_font **font, spim_logger *logger,
                                spim_frame **out, spim_error *err)
{
    spim_frame *frame = picture->frame;
    decode_values(&picture->figure.panels[picture->figure.cast_count - 1].desc, frame, logger);
    SPIM_TRY(spim_figure_draw_overlays(&picture->figure, frame->windows, bitmap_of(frame), font,
                                       logger, err));
    frame->scene = picture->settled;
    picture->settled = NULL;
    picture->frame = NULL;
    *out = frame;
    return SPIM_OK;
}

void spim_frame_destroy(spim_frame *frame)
{
    if (!frame) return;
    if (frame->device) spim_host_block_give(frame->device, &frame->pixels);
    spim_device_release(frame->device);
    spim_scene_destroy(frame->scene);
    free(frame->channels);
    free(frame->windows);
    free(frame->values);
    free(frame->depth);
    free(frame->normals);
    free(frame);
}

const spim_frame_info *spim_frame_describe(const spim_frame *frame)
{
    return frame ? &frame->info : NULL;
}

const void *spim_frame_pixels(const spim_frame *frame)
{
    return frame ? frame->pixels.data : NULL;
}

const float *spim_frame_layer(const spim_frame *frame, spim_layer layer, int channel)
{
    if (!frame || channel < 0 || channel >= frame->info.channels) return NULL;
    switch (layer) {
    case SPIM_LAYER_VALUES: return plane_of(frame, channel, PLANE_VALUE);
    case SPIM_LAYER_DEPTH: return plane_of(frame, channel, PLANE_DEPTH);
    case SPIM_LAYER_NORMALS: return plane_of(frame, channel, PLANE_NORMAL);
    }
    return NULL;
}

const spim_scene *spim_frame_scene(const spim_frame *frame)
{
    return frame ? frame->scene : NULL;
}

const spim_frame_geometry_info *spim_frame_geometry(const spim_frame *frame)
{
    return frame ? &frame->geometry : NULL;
}

const spim_frame_channel_info *spim_frame_channel(const spim_frame *frame, int64_t channel)
{
    bool exists = frame && channel >= 0 && channel < frame->geometry.shape.c;
    return exists ? &frame->channels[channel].info : NULL;
}

bool spim_frame_project(const spim_frame *frame, const double point[3], double place[3])
{
    spim_vec world = {{point[0], point[1], point[2]}};
    place[2] = spim_camera_depth(&frame->camera, world);
    return spim_camera_project(&frame->camera, world, place);
}

void spim_frame_unproject(const spim_frame *frame, const double place[3], double point[3])
{
    spim_field plane = spim_camera_plane(&frame->camera, place[2]);
    store(point, spim_field_at(&plane, place[0], place[1]));
}
