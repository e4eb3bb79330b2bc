/* What a frame tells of its camera, its boxes and its channels. */
#include <stdlib.h>

#include "render/frame.h"
#include "scene/clock.h"
#include "volume/coding.h"

static void store(double to[3], spim_vec from)
{
    memcpy(to, from.at, sizeof from.at);
}

static void note_geometry(const spim_shot *shot, spim_frame_geometry_info *geometry)
{
    const spim_camera *camera = &shot->camera;
    const spim_world *world = &shot->layout.world;
    *geometry = (spim_frame_geometry_info){
        .perspective = camera->perspective,
        .shape = {0, 0, world->grid_shape[2], world->grid_shape[1], world->grid_shape[0]},
        .time = (int64_t)spim_scene_number(shot->scene, SPIM_OPT_TIME, 0),
        .time_s = spim_clock_of(shot->scene, &shot->layout).now};
    store(geometry->right, camera->right);
    store(geometry->down, camera->down);
    store(geometry->forward, camera->forward);
    store(geometry->center, camera->center);
    store(geometry->whole_low, world->whole.low);
    store(geometry->whole_high, world->whole.high);
    store(geometry->crop_low, world->cropped.low);
    store(geometry->crop_high, world->cropped.high);
    spim_camera_matrices(shot->scene, camera, world->whole, geometry->modelview,
                         geometry->projection);
    for (int axis = 0; axis < 3; axis++)
        geometry->voxel_size[axis] = spim_vec_length(world->world_from_grid.column[axis]);
    for (int i = 0; i < shot->layout.input_count; i++) {
        const spim_source_info *info = &shot->layout.inputs[i]->info;
        geometry->shape.t = spim_max(geometry->shape.t, info->shape.t);
        geometry->shape.c += info->shape.c;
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

static void list_as_shown(const spim_shot *shot, int place, spim_frame_channel_info *info)
{
    info->place = place;
    info->iso = spim_shot_iso(shot, place);
    memcpy(info->rgb, shot->layout.channels[place].color.rgb, sizeof info->rgb);
    memcpy(info->window, shot->windows[place], sizeof info->window);
    for (int piece = place; piece < spim_layout_pieces(&shot->layout);
         piece += shot->layout.count) {
        const spim_survey *survey = shot->surveys[piece].survey;
        if (!survey || survey->min > survey->max) continue;
        info->range[0] = fmin(info->range[0], survey->min);
        info->range[1] = fmax(info->range[1], survey->max);
    }
    const spim_shown *shown = &shot->layout.channels[place];
    if (spim_labels_are_coded(shown->source, shown->is_labels))
        info->range[1] = spim_label_of_code((float)info->range[1]);
    info->iso += shown->offset;
    for (int end = 0; end < 2; end++) {
        info->window[end] += shown->offset;
        info->range[end] += shown->offset;
    }
}

spim_status spim_frame_note_facts(const spim_shot *shot, spim_frame *frame, spim_error *err)
{
    const spim_layout *layout = &shot->layout;
    frame->camera = shot->camera;
    note_geometry(shot, &frame->geometry);
    int all = (int)frame->geometry.shape.c, number = 0;
    frame->channels = calloc((size_t)all, sizeof *frame->channels);
    if (!frame->channels) return spim_fail_memory(err, "a frame");
    for (int i = 0; i < layout->input_count; i++)
        for (int64_t c = 0; c < layout->inputs[i]->info.shape.c; c++, number++)
            list_as_hidden(layout->inputs[i], c, spim_default_color(number, all),
                           &frame->channels[number]);
    for (int place = layout->data_count - 1; place >= 0; place--)
        list_as_shown(shot, place, &frame->channels[layout->channels[place].number].info);
    return SPIM_OK;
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
