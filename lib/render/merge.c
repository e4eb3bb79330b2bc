#include "render/merge.h"

#include "os/system.h"
#include "os/thread.h"
#include "scene/sight.h"
#include "source/boxes.h"
#include "source/tiling.h"

enum { BAND_PIXELS = 1 << 17 };
#define LEAST_ROOM (160 * SPIM_MIB)

_Static_assert(sizeof(spim_ray_result) == MOST_PLANES * sizeof(float), "one float for each plane");

static int merged_planes(const spim_mode_row *mode, int planes)
{
    return mode->merge_planes && planes ? mode->merge_planes
                                        : (int)spim_min(planes, PLANE_OCCLUSION);
}

uint64_t spim_merge_bytes(const spim_render_desc *desc, uint64_t layers)
{

    uint64_t planes = desc->has_annotations || spim_hides_any(desc) ? SPIM_HIDING_PLANES : 0,
             partial = 0;
    for (int c = 0; c < desc->channel_count; c++) {
        const spim_mode_row *mode = desc->channels[c].mode;
        planes += (uint64_t)merged_planes(mode, spim_film_planes(desc, c, layers));
        if (mode->absorbs)
            partial = (uint64_t)spim_max((int64_t)partial, 2 * (int64_t)mode->merge_planes);
    }
    return (planes + partial) * (uint64_t)desc->camera.width * (uint64_t)desc->camera.height *
           sizeof(float);
}

/* The process may take as much as the budget, less what bricks take of it on a CPU. */
uint64_t spim_merge_room(const spim_plan *plan)
{
    uint64_t rest = plan->for_voxels;
    if (plan->terms.device->facts.shares_host_memory) rest -= spim_plan_brick_bytes(plan);
    return LEAST_ROOM + spim_size_min(rest, spim_os_free_memory() / 2);
}

uint64_t spim_merge_key(const spim_caster *caster, const spim_view *view, int channel)
{
    const spim_supply *supply = view->supply;
    const spim_render_desc *desc = view->desc;
    const spim_camera *camera = &desc->camera;
    const spim_channel_desc *own = &desc->channels[channel];
    const double *window = view->windows[channel];
    const bool absorbs = own->mode->absorbs, is_surface = own->mode->shows == SPIM_SHOWS_SURFACE;
    const double facts[] = {camera->width,
                            camera->height,
                            own->nearest,
                            desc->dense_rays,
                            view->films[channel].planes,
                            caster->params.flags & SPIM_RENDER_DRAFT,
                            spim_bounds_longest_side(desc->world.whole),
                            is_surface ? spim_iso_level(own, window) : 0,
                            is_surface ? desc->smooth : 0,
                            absorbs ? window[0] : 0,
                            absorbs ? window[1] : 0,
                            own->density};
    uint64_t key = spim_hash(spim_hash(spim_lit_key(caster, view, channel), facts, sizeof facts),
                             own->mode->name, strlen(own->mode->name));
    key =
        spim_hash(key ^ spim_stops_key(view, channel), supply->reduction, sizeof supply->reduction);
    key = spim_hash(key, &camera->origin, sizeof camera->origin);
    key = spim_hash(key, &camera->direction, sizeof camera->direction);
    key = spim_hash(key, camera->cuts, (size_t)camera->cut_count * sizeof *camera->cuts);
    for (int i = own->first; i < own->first + own->count; i++) {
        const spim_instance *instance = &view->instances[i];
        const uint64_t serials[] = {supply->known[i].serial,
                                    supply->volumes[i] ? supply->volumes[i]->serial : 0};
        key = spim_hash(spim_hash(key, serials, sizeof serials), &instance->region,
                        sizeof instance->region);
        key = spim_hash(key, &instance->world_from_voxel, sizeof instance->world_from_voxel);
    }
    return key;
}

typedef struct {
    const spim_host_layers *into, *from;
    const spim_mode_row *mode;
    float black;
    /* The ray of pixel (u, v) meets the voxels of `into` before those of `from` if
     * onward[0] + u * onward[1] + v * onward[2] is positive. */
    double onward[3];
    int band_rows;
} merging;

static spim_ray_result read_pixel(const spim_host_layers *layers, const float *first)
{
    float planes[MOST_PLANES] = {0};
    for (int i = 0; i < layers->planes; i++) planes[i] = first[(size_t)i * layers->plane];
    spim_ray_result pixel;
    memcpy(&pixel, planes, sizeof pixel);
    return pixel;
}

static void write_pixel(const spim_host_layers *layers, float *first, spim_ray_result pixel)
{
    float planes[MOST_PLANES];
    memcpy(planes, &pixel, sizeof planes);
    for (int i = 0; i < spim_min(layers->planes, MOST_PLANES); i++)
        first[(size_t)i * layers->plane] = planes[i];
}

/* The common case, in a form that vectorises. */
SPIM_WIDE_LOOP static void keep_larger(float *restrict into, const float *restrict from, int count)
{
    for (int x = 0; x < count; x++)
        into[x] = from[x] > into[x] || isnan(into[x]) ? from[x] : into[x];
}

static void merge_row(const merging *job, int y)
{
    const spim_rect *rect = &job->from->rect;
    const int u = rect->start[0], v = rect->start[1] + y;
    const float *from = job->from->data + (size_t)y * job->from->row;
    float *into = job->into->data + (size_t)v * job->into->row + u;
    if (job->mode->extreme > 0 && job->into->planes == 1) {
        keep_larger(into, from, rect->size[0]);
        return;
    }
    for (int x = 0; x < rect->size[0]; x++) {
        if (isnan(from[x])) continue;
        const spim_ray_result old = read_pixel(job->into, into + x),
                              more = read_pixel(job->from, from + x);
        const bool comes_first =
            job->mode->absorbs &&
            !(job->onward[0] + (u + x) * job->onward[1] + v * job->onward[2] > 0);
        write_pixel(job->into, into + x,
                    isnan(into[x]) ? more
                    : comes_first  ? job->mode->merge(more, old, job->black)
                                   : job->mode->merge(old, more, job->black));
    }
}

static spim_status merge_band(void *user, int64_t band, void *scratch, spim_error *err)
{
    (void)scratch, (void)err;
    const merging *job = user;
    int64_t stop = spim_min((band + 1) * job->band_rows, job->from->rect.size[1]);
    for (int64_t y = band * job->band_rows; y < stop; y++) merge_row(job, (int)y);
    return SPIM_OK;
}

static spim_status merge_along(const spim_view *view, int instance, int axis,
                               const spim_host_layers *into, const spim_host_layers *from,
                               spim_error *err)
{
    const int channel = view->instances[instance].channel;
    const spim_field *way = &view->desc->camera.direction;
    const spim_vec parts[3] = {spim_field_at(way, 0.5, 0.5), way->per_u, way->per_v};
    merging job = {into, from, view->desc->channels[channel].mode, (float)view->windows[channel][0],
                   .band_rows = (int)spim_ceil_div(BAND_PIXELS, from->rect.size[0])};
    spim_affine voxel_from_world;
    spim_affine_invert(&view->instances[instance].world_from_voxel, &voxel_from_world);
    for (int i = 0; i < 3; i++)
        job.onward[i] = spim_affine_direction(&voxel_from_world, parts[i]).at[axis];
    spim_loop bands = {spim_ceil_div(from->rect.size[1], job.band_rows), 0, merge_band, &job};
    return spim_loop_run(&bands, (spim_progress){0}, err);
}

spim_status spim_merge_behind(const spim_view *view, int instance, int axis,
                              const spim_host_layers *from, spim_error *err)
{
    return merge_along(view, instance, axis, &view->films[view->instances[instance].channel].host,
                       from, err);
}

spim_status spim_merger_begin(spim_merger *self, const spim_view *view, const spim_pass *pass,
                              spim_error *err)
{
    *self = (spim_merger){view, pass->channel};
    const spim_mode_row *mode = view->desc->channels[pass->channel].mode;
    spim_film *film = &view->films[pass->channel];
    const int planes = merged_planes(mode, film->planes);
    film->key = 0;
    spim_host_layers_clear(&film->host);
    for (int axis = 0; axis < 2; axis++)
        if (mode->absorbs && pass->counts[axis] > 1)
            SPIM_TRY(
                spim_host_layers_create(&view->desc->camera, planes, &self->partial[axis], err));
    return spim_host_layers_create(&view->desc->camera, planes, &film->host, err);
}

void spim_merger_clear(spim_merger *self)
{
    spim_host_layers_clear(&self->partial[0]);
    spim_host_layers_clear(&self->partial[1]);
}

/* Into the first layers that gather along this axis or a later one. */
static spim_status pass_on(spim_merger *self, int instance, int axis, const spim_host_layers *from,
                           spim_error *err)
{
    while (axis < 2 && !self->partial[axis].data) axis++;
    return axis < 2 ? merge_along(self->view, instance, axis, &self->partial[axis], from, err)
                    : spim_merge_behind(self->view, instance, axis, from, err);
}

/* The pixels whose rays may take samples from a brick, as x and y of a box. */
static spim_box footprint(const spim_view *view, const spim_brick *brick, const int64_t factors[3])
{
    const spim_camera *camera = &view->desc->camera;
    const spim_instance *instance = &view->instances[brick->instance];
    spim_box picture = {.stop = {camera->width, camera->height, 1}};
    spim_box voxels = brick->is_whole
                          ? instance->region.box
                          : spim_voxels_within(brick->owned, factors, instance->region.box);
    for (int axis = 0; axis < 3; axis++) {
        voxels.start[axis] -= 2 * factors[axis];
        voxels.stop[axis] += 2 * factors[axis];
    }
    spim_bounds outline;
    voxels = spim_box_in_sight(view->desc, instance, voxels, factors);
    if (spim_box_is_empty(voxels)) return voxels;
    return spim_box_outline(camera, instance, voxels, &outline)
               ? spim_box_around(outline, 1, picture)
               : picture;
}

static spim_status add_pixels(spim_merger *self, spim_caster *caster, const spim_brick *brick,
                              spim_volume *const *volumes, spim_box pixels, spim_progress progress,
                              spim_error *err)
{
    const spim_film *film = &self->view->films[self->channel];
    const spim_framebuffer_needs needs =
        spim_needs_of_rays(self->view->desc, self->channel, film->host.planes);
    SPIM_TRY(spim_framebuffer_prepare(caster->framebuffer, caster->device, &needs,
                                      caster->allowance, err));

    const int64_t tile[3] = {caster->framebuffer->tile[0], caster->framebuffer->tile[1], 1};
    const spim_tiling patches = spim_tiling_of(pixels, tile);
    spim_host_block block;
    spim_status status = spim_host_block_take(
        caster->device, spim_size_product(tile) * (uint64_t)needs.planes * sizeof(float), &block,
        err);
    for (int64_t i = 0; i < patches.count && !status; i++) {
        const spim_box box = spim_tiling_at(&patches, i);
        const spim_host_layers patch = {block.data,
                                        {{(int)box.start[0], (int)box.start[1]},
                                         {(int)spim_box_side(box, 0), (int)spim_box_side(box, 1)}},
                                        needs.planes,
                                        (size_t)spim_box_side(box, 0),
                                        spim_box_voxels(box)};
        status = spim_cast_brick(caster, self->view, brick, volumes, &patch,
                                 spim_progress_share(progress, i, patches.count), err);
        if (!status) status = pass_on(self, brick->instance, 0, &patch, err);
    }
    spim_host_block_give(caster->device, &block);
    return status;
}

spim_status spim_merger_add(spim_merger *self, spim_caster *caster, const spim_brick *brick,
                            spim_volume *const *volumes, spim_progress progress, spim_error *err)
{
    const spim_box pixels = footprint(self->view, brick, volumes[0]->spec.factors);
    if (!spim_box_is_empty(pixels))
        SPIM_TRY(add_pixels(self, caster, brick, volumes, pixels, progress, err));
    for (int axis = 0; axis < 2; axis++) {
        if (!brick->ends[axis] || !self->partial[axis].data) continue;
        SPIM_TRY(pass_on(self, brick->instance, axis + 1, &self->partial[axis], err));
        spim_host_layers_empty(&self->partial[axis]);
    }
    return SPIM_OK;
}
