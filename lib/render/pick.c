/* The voxel that a pixel shows: a picture of that one pixel, with its depth. */
#include <stdlib.h>

#include "base/abi.h"
#include "render/frame.h"
#include "render/renderer.h"
#include "source/boxes.h"
#include "source/dtype.h"

/* Surfaces and labels lie over what glows; of those the nearest wins, of these the brightest. */
static int channel_on_show(const spim_shot *shot, const spim_frame *frame)
{
    int best = -1;
    double best_rank = -INFINITY, best_claim = 0;
    for (int c = 0; c < shot->layout.data_count; c++) {
        const spim_shown *shown = &shot->layout.channels[c];
        const double *window = frame->windows + 2 * (size_t)c;
        bool is_solid = shown->mode == SPIM_MODE_ISO || (shown->is_labels && frame->values[c] > 0);
        double claim =
            is_solid ? -frame->depth[c] : (frame->values[c] - window[0]) / (window[1] - window[0]);
        if (isnan(frame->depth[c]) || is_solid < best_rank ||
            (is_solid == best_rank && claim <= best_claim))
            continue;
        best = c;
        best_rank = is_solid;
        best_claim = claim;
    }
    return best;
}

static spim_box voxel_at(const spim_affine *world_from_voxel, spim_vec point, spim_box within)
{
    spim_affine voxel_from_world;
    spim_affine_invert(world_from_voxel, &voxel_from_world);
    spim_vec place = spim_affine_point(&voxel_from_world, point);
    spim_box voxel;
    for (int axis = 0; axis < 3; axis++) {
        voxel.start[axis] = (int64_t)fmin(fmax(floor(place.at[axis]), (double)within.start[axis]),
                                          (double)within.stop[axis] - 1);
        voxel.stop[axis] = voxel.start[axis] + 1;
    }
    return voxel;
}

/* Of the series, the first in whose box the point lies, or else the one that it is nearest to. */
static const spim_shown *piece_at(const spim_layout *layout, int channel, spim_vec point)
{
    const spim_shown *nearest = &layout->channels[channel];
    double least = INFINITY;
    for (int i = channel; i < spim_layout_pieces(layout); i += layout->count) {
        const spim_shown *piece = &layout->channels[i];
        if (spim_box_is_empty(piece->region.box)) continue;
        spim_box voxel = voxel_at(&piece->world_from_voxel, point, piece->region.box);
        spim_vec middle =
            spim_affine_point(&piece->world_from_voxel, spim_bounds_middle(spim_box_bounds(voxel)));
        double distance = spim_vec_length(spim_vec_sub(middle, point));
        if (distance >= least) continue;
        least = distance;
        nearest = piece;
    }
    return nearest;
}

/* `own` is the scene's layout, since the shot's may have moved to a preview. */
static spim_status describe(const spim_shot *shot, const spim_layout *own, const spim_frame *frame,
                            spim_pick *pick, spim_error *err)
{
    int channel = channel_on_show(shot, frame);
    if (channel < 0) return SPIM_OK;
    spim_field plane = spim_camera_plane(&shot->camera, frame->depth[channel]);
    spim_vec point = spim_field_at(&plane, 0.5, 0.5);
    const spim_shown *piece = piece_at(own, channel, point);
    spim_region region = piece->region;
    region.box = voxel_at(&piece->world_from_voxel, point, region.box);
    double stored;
    const spim_source *source = piece->source;
    SPIM_TRY(source->ops->read(source, region, spim_block_dense(&stored, region.box, sizeof stored),
                               err));

    const spim_world *world = &shot->layout.world;
    const int64_t *shape = world->grid_shape;
    spim_box voxel = voxel_at(&world->world_from_grid, point,
                              (spim_box){.stop = {shape[0], shape[1], shape[2]}});
    *pick = (spim_pick){.found = true, .channel = piece->number};
    memcpy(pick->voxel, voxel.start, sizeof pick->voxel);
    memcpy(pick->point, point.at, sizeof pick->point);
    spim_row_to_double(source->info.dtype, &stored, &pick->value, 1);
    return SPIM_OK;
}

static spim_status pick_in(spim_renderer *renderer, spim_shot *shot, int u, int v, spim_pick *pick,
                           spim_error *err)
{
    if (u < 0 || v < 0 || u >= shot->camera.width || v >= shot->camera.height) return SPIM_OK;
    spim_camera_narrow(&shot->camera, u, v);
    shot->is_shared = false;
    shot->params.layers = SPIM_LAYER_VALUES | SPIM_LAYER_DEPTH;
    shot->params.part = 0;
    shot->params.parts = 1;
    shot->params.viewport = SPIM_MAX_VIEWPORTS;
    for (int i = 0; i < spim_layout_pieces(&shot->layout); i++)
        if (!spim_mode_has_depth(shot->layout.channels[i].mode))
            shot->layout.channels[i].mode = SPIM_MODE_MAX;

    spim_frame *frame = NULL;
    spim_layout own;
    spim_status status = spim_renderer_layout(renderer, shot->scene, (spim_progress){0}, &own, err);
    if (!status) status = spim_supply_and_take(renderer, &shot, 1, &frame, err);
    if (!status) status = describe(shot, &own, frame, pick, err);
    spim_layout_clear(&own);
    spim_frame_destroy(frame);
    return status;
}

spim_status spim_renderer_pick(spim_renderer *renderer, const spim_scene *scene,
                               const spim_render_params *params, int u, int v, spim_pick *pick,
                               spim_error *err)
{
    SPIM_REQUIRE(pick, err);
    spim_shot *shot;
    spim_pick own = {0};
    SPIM_TRY(spim_shot_open(renderer, scene, params, &shot, err));
    spim_status status = pick_in(renderer, shot, u, v, &own, err);
    spim_shot_close(shot);
    return status ? status : spim_result_write(pick, &own, sizeof own, err);
}
