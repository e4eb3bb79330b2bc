/* The voxel that a pixel shows: a picture of that one pixel, with its depth. */
#include <stdlib.h>

#include "base/abi.h"
#include "render/render.h"
#include "source/boxes.h"
#include "source/dtype.h"
#include "source/stream.h"

typedef struct {
    spim_camera camera;    /* of the one pixel */
    spim_render_desc desc; /* the scene's own */
    spim_renderer *renderer;
    spim_progress progress;
    spim_pick pick;
} picking;

/* Surfaces and labels lie over what glows; of those the nearest wins, of these the brightest. */
static int channel_on_show(const spim_render_desc *desc, const spim_frame *frame)
{
    int best = -1;
    double best_rank = -INFINITY, best_claim = 0;
    for (int c = 0; c < desc->data_count; c++) {
        const spim_channel_desc *channel = &desc->channels[c];
        const double *window = frame->windows + 2 * (size_t)c;
        bool is_solid = channel->mode->shows == SPIM_SHOWS_SURFACE || channel->mode->shares_ray ||
                        (channel->is_labels && frame->values[c] > 0);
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

/* The first in whose box the point lies, or else the one that it is nearest to. */
static const spim_instance *instance_at(const spim_render_desc *desc,
                                        const spim_channel_desc *channel, spim_vec point)
{
    const spim_instance *first = &desc->instances[channel->first], *nearest = first;
    double least = INFINITY;
    for (const spim_instance *each = first; each < first + channel->count; each++) {
        if (spim_box_is_empty(each->region.box)) continue;
        spim_box voxel = voxel_at(&each->world_from_voxel, point, each->region.box);
        spim_vec middle =
            spim_affine_point(&each->world_from_voxel, spim_bounds_middle(spim_box_bounds(voxel)));
        double distance = spim_vec_length(spim_vec_sub(middle, point));
        if (distance >= least) continue;
        least = distance;
        nearest = each;
    }
    return nearest;
}

static spim_status read_voxel(picking *self, const spim_frame *frame, spim_error *err)
{
    const int place = channel_on_show(&self->desc, frame);
    if (place < 0) return SPIM_OK;
    const spim_channel_desc *channel = &self->desc.channels[place];
    const spim_field plane = spim_camera_plane(&frame->camera, frame->depth[place]);
    const spim_vec point = spim_field_at(&plane, 0.5, 0.5);
    const spim_instance *instance = instance_at(&self->desc, channel, point);
    spim_region region = instance->region;
    region.box = voxel_at(&instance->world_from_voxel, point, region.box);
    double stored, value = frame->values[place];
    const spim_source *source = instance->source;
    /* A pipeline that has yet to finish would make the pick wait for all of its work. */
    if (!spim_source_is_filtered(source) ||
        !(frame->info.skips_voxels || spim_background_is_busy(&self->renderer->cache.background))) {
        SPIM_TRY(spim_source_fill(source, region,
                                  spim_block_dense(&stored, region.box, sizeof stored),
                                  self->progress, err));
        spim_row_to_double(source->info.dtype, &stored, &value, 1);
    }

    const spim_world *world = &self->desc.world;
    const int64_t *shape = world->grid_shape;
    const spim_box voxel = voxel_at(&world->world_from_grid, point,
                                    (spim_box){.stop = {shape[0], shape[1], shape[2]}});
    spim_pick *pick = &self->pick;
    *pick = (spim_pick){.found = true, .channel = channel->number, .value = value};
    memcpy(pick->voxel, voxel.start, sizeof pick->voxel);
    memcpy(pick->point, point.at, sizeof pick->point);
    return SPIM_OK;
}

static spim_status take_pixel(void *user, size_t index, spim_frame *frame, spim_error *err)
{
    (void)index;
    const spim_status status = read_voxel(user, frame, err);
    spim_frame_destroy(frame);
    return status;
}

static void narrow_to_pixel(void *user, spim_render_desc *desc)
{
    const picking *self = user;
    desc->camera = self->camera;
    for (int c = 0; c < desc->channel_count; c++)
        if (!desc->channels[c].mode->has_depth) desc->channels[c].mode = spim_pick_mode;
}

/* The camera stays without pixels if (u, v) lies outside the view. Panels count as one view. */
static spim_status aim(picking *self, const spim_scene *scene, int64_t u, int64_t v,
                       spim_error *err)
{
    spim_figure figure = {scene, self->desc};
    const spim_status status = spim_figure_arrange(&figure, false, false, &(spim_logger){0}, err);
    const bool is_one = !status && figure.grid.count == 1;
    const spim_camera *view = is_one ? &figure.panels->desc.camera : &self->desc.camera;
    u -= is_one ? figure.grid.margins[0] : 0;
    v -= is_one ? figure.grid.margins[1] : 0;
    if (u >= 0 && v >= 0 && u < view->width && v < view->height) {
        self->camera = *view;
        spim_camera_narrow(&self->camera, (int)u, (int)v);
    }
    free(figure.panels);
    return status;
}

spim_status spim_renderer_pick(spim_renderer *renderer, const spim_scene *scene,
                               const spim_render_params *params, int u, int v, spim_pick *pick,
                               spim_error *err)
{
    SPIM_REQUIRE(pick, err);
    SPIM_REQUIRE(renderer, err);
    SPIM_REQUIRE(scene, err);
    picking self = {.renderer = renderer};
    spim_task task = {&scene, 1, .take_frame = take_pixel, .adjust_desc = narrow_to_pixel,
                      .user = &self};
    SPIM_TRY(spim_render_params_read(&task.params, params, err));
    task.params.layers = SPIM_LAYER_VALUES | SPIM_LAYER_DEPTH;
    self.progress = spim_progress_begin(task.params.progress, task.params.progress_user, "reading");
    task.params.part = 0;
    task.params.parts = 1;
    task.params.viewport = SPIM_MAX_VIEWPORTS;

    spim_status status = spim_renderer_resolve(renderer, scene, &task.params, &self.desc, err);
    if (!status) status = aim(&self, scene, u, v, err);
    if (!status && self.camera.width) status = spim_task_run(renderer, &task, err);
    spim_desc_clear(&self.desc);
    return status ? status : spim_result_write(pick, &self.pick, sizeof self.pick, err);
}
