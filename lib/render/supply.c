/* Gets a shot its voxels, and tries again with less memory if the device refuses. */
#include "render/collage.h"
#include "render/exact.h"
#include "source/boxes.h"
#include "volume/reduction.h"

enum { ATTEMPTS = 8 };

static void clear_canvases(spim_renderer *renderer, const spim_canvas *but)
{
    for (int i = 0; i < SPIM_VIEWPORTS; i++)
        if (&renderer->canvases[i] != but) spim_canvas_clear(&renderer->canvases[i]);
}

/* Sets *planned to the device memory that the volumes take. */
static spim_status load_whole(spim_renderer *renderer, spim_shot *shot, spim_progress progress,
                              uint64_t *planned, spim_error *err)
{
    const spim_layout *layout = &shot->layout;
    const int64_t asked[3] = {shot->factors[0], shot->factors[1], shot->factors[2]};
    uint64_t budget = renderer->residency.budget;
    SPIM_TRY(spim_reduction_choose(shot->device, layout, budget, shot->factors, err));
    spim_reduction_announce(shot->device, layout, budget, asked, shot->factors, shot->logger);
    *planned = spim_reduction_bytes(shot->device, layout, shot->factors);

    bool is_main = !shot->params.viewport;
    spim_wishes aside = {0}, *wishes = is_main ? &renderer->playing : &aside;
    spim_status status = spim_wishes_for(layout, shot->factors, !is_main, wishes, err);
    if (!status)
        status = spim_residency_require(&renderer->residency, wishes->at, wishes->count, progress,
                                        shot->volumes, err);
    spim_wishes_clear(&aside);
    SPIM_TRY(status);
    if (is_main) spim_residency_foresee(&renderer->residency, SPIM_FOR_DETAIL, NULL, 0);
    spim_shot_note_surveys(shot, layout);
    return SPIM_OK;
}

/* A channel needs a sheet if it has several series, or no voxels at all. */
static spim_status join_series(spim_renderer *renderer, spim_shot *shot, int channel,
                               spim_error *err)
{
    const spim_layout *layout = &shot->layout;
    if (layout->series == 1 && shot->volumes[channel]) {
        spim_sheet_clear(&shot->sheets.at[channel]);
        return SPIM_OK;
    }
    float least = shot->params.layers ? -INFINITY : spim_shot_least(shot, channel);
    if (spim_collage_is_done(shot, channel, least)) return SPIM_OK;
    spim_progress progress = spim_shot_progress(shot, "rendering");
    spim_collage collage;
    SPIM_TRY(spim_collage_begin(shot, channel, least, renderer->for_canvas, &collage, err));
    for (int piece = channel, pieces = spim_layout_pieces(layout); piece < pieces;
         piece += layout->count)
        if (shot->volumes[piece])
            SPIM_TRY(spim_collage_add(&collage, piece, shot->volumes[piece], NULL,
                                      spim_progress_share(progress, piece, pieces), err));
    collage.sheet->key = spim_collage_key(shot, channel);
    return SPIM_OK;
}

static spim_status make_resident(spim_renderer *renderer, spim_shot *shot, uint64_t *planned,
                                 spim_error *err)
{
    spim_progress progress = spim_shot_progress(shot, "loading");
    if (shot->params.flags & SPIM_RENDER_PROGRESSIVE) {
        *planned = renderer->residency.budget;
        SPIM_TRY(spim_detail_supply(renderer, shot, progress, err));
    } else {
        SPIM_TRY(load_whole(renderer, shot, progress, planned, err));
    }
    SPIM_TRY(spim_windows_from_surveys(&shot->layout, shot->surveys, &renderer->windows,
                                       shot->windows, err));
    SPIM_TRY(spim_sheets_resize(&shot->sheets, shot->layout.count, err));
    if (shot->layout.series > 1) clear_canvases(renderer, shot->canvas);
    for (int c = 0; c < shot->layout.count; c++) SPIM_TRY(join_series(renderer, shot, c, err));
    return SPIM_OK;
}

/* Sets *planned to the device memory that the frame was going to use. */
static spim_status attempt(spim_renderer *renderer, spim_shot *const *shots, int count,
                           spim_frame **out, uint64_t *planned, spim_error *err)
{
    spim_shot *shot = shots[0];
    for (int i = count - 1; i >= 0; i--) SPIM_TRY(spim_supply_plan(renderer, shots[i], err));
    if (spim_renderer_canvas_bytes(renderer) > renderer->for_canvas) clear_canvases(renderer, NULL);
    if (shot->streams) {
        const spim_layout *layout = &shot->layout;
        spim_reduction_announce(shot->device, layout, 0, shot->factors, shot->factors,
                                shot->logger);
        clear_canvases(renderer, shot->canvas);
        spim_wishes_clear(&renderer->playing);
        *planned = shot->is_shared ? 0 : renderer->residency.budget;
        SPIM_TRY(spim_exact_fill(renderer, shots, count, err));
    } else {
        SPIM_TRY(make_resident(renderer, shot, planned, err));
    }
    spim_warn_of_pyramid(shot);

    spim_canvas_needs needs = spim_shot_plan(shot);
    uint64_t others = spim_renderer_canvas_bytes(renderer) - spim_canvas_bytes(shot->canvas);
    if (others + spim_canvas_wanted_bytes(&needs, renderer->for_canvas) > renderer->for_canvas) {
        clear_canvases(renderer, shot->canvas);
        others = 0;
    }
    spim_status status =
        spim_canvas_prepare(shot->canvas, shot->device, &needs, renderer->for_canvas - others, err);
    if (!shot->is_shared)
        *planned += status ? renderer->for_canvas : spim_renderer_canvas_bytes(renderer);
    return status ? status : spim_shot_take(shot, out, err);
}

/* A device reports its total memory, not what other programs have left of it. */
spim_status spim_supply_and_take(spim_renderer *renderer, spim_shot *const *shots, int count,
                                 spim_frame **out, spim_error *err)
{
    uint64_t first_ceiling = renderer->ceiling;
    spim_error refusal = {0};
    for (int tries = 1;; tries++) {
        uint64_t planned = 0;
        unsigned refusals = renderer->device ? renderer->device->refusals : 0;
        spim_error problem;
        spim_status status = attempt(renderer, shots, count, out, &planned, &problem);
        for (int i = 0; i < count; i++)
            spim_stopwatch_stop(&shots[i]->watch, renderer->device, NULL);
        if (!status) return SPIM_OK;
        if (status != SPIM_ERR_CANCELLED) clear_canvases(renderer, NULL);

        bool refused = status == SPIM_ERR_MEMORY && planned && !shots[0]->stand_in.is_used &&
                       renderer->device->refusals != refusals;
        if (!refused || tries == ATTEMPTS) {
            renderer->ceiling = first_ceiling;
            /* A ceiling that is too low is only the consequence. */
            if (refusal.status && status == SPIM_ERR_MEMORY) problem = refusal;
            return spim_fail(err, status, "%s", problem.message);
        }
        if (!refusal.status) refusal = problem;
        renderer->ceiling = planned / 8 * 5;
        spim_log(&renderer->logger, SPIM_LOG_WARNING,
                 "device '%s' could not provide %s of memory; trying again within %s",
                 renderer->device->facts.name, spim_bytes_phrase(planned).text,
                 spim_bytes_phrase(renderer->ceiling).text);
        spim_renderer_leave_device(renderer);
    }
}
