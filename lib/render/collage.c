#include "render/collage.h"

#include "scene/sight.h"
#include "source/boxes.h"
#include "source/tiling.h"

static int planes_of(const spim_shot *shot, int channel)
{
    spim_mode mode = shot->layout.channels[channel].mode;
    if (spim_mode_absorbs(mode) || mode == SPIM_MODE_MEAN) return PLANE_CARRY + 1;
    if (mode == SPIM_MODE_FIRST_LABEL) return PLANE_DEPTH + 1;
    return (int)spim_min(shot->planes[channel].count, PLANE_OCCLUSION);
}

uint64_t spim_collage_bytes(const spim_shot *shot)
{
    uint64_t planes = 0, partial = 0;
    for (int c = 0; c < shot->layout.count; c++) {
        planes += (uint64_t)planes_of(shot, c);
        if (spim_mode_absorbs(shot->layout.channels[c].mode)) partial = 2 * (PLANE_CARRY + 1UL);
    }
    return (planes + partial) * (uint64_t)shot->camera.width * (uint64_t)shot->camera.height *
           sizeof(float);
}

uint64_t spim_collage_key(const spim_shot *shot, int channel)
{
    const spim_camera *camera = &shot->camera;
    const spim_shown *shown = &shot->layout.channels[channel];
    bool absorbs = spim_mode_absorbs(shown->mode), is_iso = shown->mode == SPIM_MODE_ISO;
    const double facts[] = {camera->width,
                            camera->height,
                            shown->mode,
                            shown->nearest,
                            shot->planes[channel].count,
                            shot->params.flags & SPIM_RENDER_DRAFT,
                            spim_bounds_longest_side(shot->layout.world.whole),
                            is_iso ? spim_shot_iso(shot, channel) : 0,
                            is_iso ? spim_scene_number(shot->scene, SPIM_OPT_SMOOTH, 0) : 0,
                            absorbs ? shot->windows[channel][0] : 0,
                            absorbs ? shot->windows[channel][1] : 0,
                            absorbs ? shown->density : 0};
    uint64_t key =
        spim_hash(spim_hash(0, facts, sizeof facts), shot->factors, sizeof shot->factors);
    key = spim_hash(key, &camera->origin, sizeof camera->origin);
    key = spim_hash(key, &camera->direction, sizeof camera->direction);
    key = spim_hash(key, camera->cuts, (size_t)camera->cut_count * sizeof *camera->cuts);
    for (int i = channel; i < spim_layout_pieces(&shot->layout); i += shot->layout.count) {
        const spim_shown *piece = &shot->layout.channels[i];
        const uint64_t serials[] = {shot->surveys[i].serial,
                                    shot->volumes[i] ? shot->volumes[i]->serial : 0};
        key = spim_hash(spim_hash(key, serials, sizeof serials), &piece->region,
                        sizeof piece->region);
        key = spim_hash(key, &piece->world_from_voxel, sizeof piece->world_from_voxel);
    }
    return key;
}

bool spim_collage_is_done(const spim_shot *shot, int channel, float least)
{
    const spim_sheet *sheet = &shot->sheets.at[channel];
    return sheet->key == spim_collage_key(shot, channel) && sheet->least <= least;
}

spim_status spim_collage_begin(spim_shot *shot, int channel, float least, uint64_t allowance,
                               spim_collage *collage, spim_error *err)
{
    *collage = (spim_collage){shot, channel, &shot->sheets.at[channel], .allowance = allowance};
    spim_sheet_clear(collage->sheet);
    SPIM_TRY(spim_sheet_create(&shot->camera, planes_of(shot, channel), collage->sheet, err));
    collage->sheet->least = least;
    return SPIM_OK;
}

spim_status spim_collage_expect(spim_collage *collage, const int64_t counts[3], spim_error *err)
{
    const spim_shot *shot = collage->shot;
    spim_collage_clear(collage);
    for (int axis = 0; axis < 2; axis++)
        if (spim_mode_absorbs(shot->layout.channels[collage->channel].mode) && counts[axis] > 1)
            SPIM_TRY(spim_sheet_create(&shot->camera, collage->sheet->planes,
                                       &collage->partial[axis], err));
    return SPIM_OK;
}

void spim_collage_clear(spim_collage *collage)
{
    spim_sheet_clear(&collage->partial[0]);
    spim_sheet_clear(&collage->partial[1]);
}

static spim_status merge_along(const spim_collage *collage, int piece, int axis, spim_sheet *into,
                               const spim_sheet *from, spim_error *err)
{
    const spim_shown *shown = &collage->shot->layout.channels[piece];
    const spim_field *way = &collage->shot->camera.direction;
    const spim_vec parts[3] = {spim_field_at(way, 0.5, 0.5), way->per_u, way->per_v};
    spim_merge how = {shown->mode, (float)collage->shot->windows[collage->channel][0]};
    spim_affine voxel_from_world;
    spim_affine_invert(&shown->world_from_voxel, &voxel_from_world);
    for (int i = 0; i < 3; i++)
        how.onward[i] = spim_affine_direction(&voxel_from_world, parts[i]).at[axis];
    return spim_sheet_merge(into, from, &how, err);
}

/* Into the first sheet that gathers along this axis or a later one. */
static spim_status pass_on(spim_collage *collage, int piece, int axis, const spim_sheet *from,
                           spim_error *err)
{
    while (axis < 2 && !collage->partial[axis].data) axis++;
    return merge_along(collage, piece, axis, axis < 2 ? &collage->partial[axis] : collage->sheet,
                       from, err);
}

spim_status spim_collage_wrap(spim_collage *collage, int piece, int axis, spim_error *err)
{
    if (!collage->partial[axis].data) return SPIM_OK;
    SPIM_TRY(pass_on(collage, piece, axis + 1, &collage->partial[axis], err));
    spim_sheet_empty(&collage->partial[axis]);
    return SPIM_OK;
}

spim_status spim_collage_append(spim_collage *collage, int piece, int axis, const spim_sheet *from,
                                spim_error *err)
{
    return merge_along(collage, piece, axis, collage->sheet, from, err);
}

/* The pixels whose rays may take samples from a portion, as x and y of a box. */
static spim_box footprint(const spim_shot *shot, const spim_portion *portion)
{
    const spim_shown *shown = &shot->layout.channels[portion->piece];
    const int64_t *factors = portion->volume->spec.factors;
    spim_box picture = {.stop = {shot->camera.width, shot->camera.height, 1}};
    spim_box voxels = portion->owned
                          ? spim_voxels_within(*portion->owned, factors, shown->region.box)
                          : shown->region.box;
    for (int axis = 0; axis < 3; axis++) {
        voxels.start[axis] -= 2 * factors[axis];
        voxels.stop[axis] += 2 * factors[axis];
    }
    spim_bounds outline;
    voxels = spim_box_in_sight(&shot->camera, shown, voxels, factors);
    if (spim_box_is_empty(voxels)) return voxels;
    return spim_box_outline(&shot->camera, shown, voxels, &outline)
               ? spim_box_around(outline, 1, picture)
               : picture;
}

static spim_status add_patch(spim_collage *collage, const spim_portion *portion, spim_box pixels,
                             const spim_host_block *memory, spim_progress progress, spim_error *err)
{
    spim_canvas *canvas = collage->shot->canvas;
    spim_sheet patch = {memory->data,
                        {{(int)pixels.start[0], (int)pixels.start[1]},
                         {(int)spim_box_side(pixels, 0), (int)spim_box_side(pixels, 1)}},
                        portion->planes,
                        (size_t)spim_box_side(pixels, 0),
                        spim_box_voxels(pixels)};
    SPIM_TRY(spim_shot_cast_portion(collage->shot, portion, patch.rect, progress, err));
    for (int plane = 0; plane < patch.planes; plane++) {
        spim_rows rows = {.offset = sizeof(float) * (size_t)plane * (size_t)canvas->plane,
                          .pitch = sizeof(float) * (size_t)canvas->row,
                          .host_pitch = sizeof(float) * patch.row,
                          .length = sizeof(float) * patch.row,
                          .count = (size_t)patch.rect.size[1]};
        SPIM_TRY(spim_buffer_read_rows(canvas->buffers[SPIM_CANVAS_LAYERS], rows,
                                       spim_sheet_plane(&patch, plane), err));
    }
    return pass_on(collage, portion->piece, 0, &patch, err);
}

spim_status spim_collage_add(spim_collage *collage, int piece, spim_volume *volume,
                             const spim_box *owned, spim_progress progress, spim_error *err)
{
    spim_shot *shot = collage->shot;
    spim_portion portion = {piece, volume, owned, collage->sheet->planes, collage->sheet->least};
    spim_box pixels = footprint(shot, &portion);
    if (spim_box_is_empty(pixels)) return SPIM_OK;
    spim_canvas_needs needs = {.size = {shot->camera.width, shot->camera.height},
                               .planes = portion.planes,
                               .cuts = shot->camera.cut_count};
    if (spim_mode_is_extreme(shot->layout.channels[piece].mode)) needs.pooled_planes = needs.planes;
    SPIM_TRY(spim_canvas_prepare(shot->canvas, shot->device, &needs, collage->allowance, err));

    const int64_t tile[3] = {shot->canvas->tile[0], shot->canvas->tile[1], 1};
    spim_tiling patches = spim_tiling_of(pixels, tile);
    spim_host_block block;
    spim_status status = spim_host_block_take(
        shot->device, spim_size_product(tile) * (uint64_t)needs.planes * sizeof(float), &block,
        err);
    for (int64_t i = 0; i < patches.count && !status; i++)
        status = add_patch(collage, &portion, spim_tiling_at(&patches, i), &block,
                           spim_progress_share(progress, i, patches.count), err);
    spim_host_block_give(shot->device, &block);
    return status;
}
