/* The renderer's inside, and its entry points for pictures without overlays, panels or
 * supersampling. */
#ifndef SPIM_RENDER_RENDERER_H
#define SPIM_RENDER_RENDERER_H

#include "render/detail.h"
#include "render/inputs.h"
#include "render/shot.h"
#include "volume/census.h"

/* One more than callers have, for the single pixels of picks. */
enum { SPIM_VIEWPORTS = SPIM_MAX_VIEWPORTS + 1 };

struct spim_renderer {
    spim_context *ctx;
    spim_logger logger;
    spim_inputs inputs;
    bool serves_team;
    bool has_lost_team; /* it failed with orders out, whose answers would pass for later ones */

    spim_device *device;
    uint64_t ceiling; /* lowered when the device fails to give what the budget allowed */
    uint64_t budget, for_canvas;
    spim_residency residency;
    spim_wishes playing; /* what the last frame showed, or was going to */
    spim_detail detail;
    spim_census *censuses; /* of the pieces that were last streamed */
    int census_count;

    spim_canvas canvases[SPIM_VIEWPORTS];
    spim_sheets sheets[SPIM_VIEWPORTS];
    spim_window_cache windows;
    struct {
        spim_source *source; /* held */
        uint64_t version;
        int64_t channel;
        double offset;
    } offsets[SPIM_MAX_SHOWN];
};

/* renderer.c */

/* Opens the scene's inputs and loads nothing. The layout needs clearing after a failure too. */
spim_status spim_renderer_layout(spim_renderer *renderer, const spim_scene *scene,
                                 spim_progress progress, spim_layout *layout, spim_error *err);
spim_logger *spim_renderer_logger(spim_renderer *renderer);

spim_status spim_renderer_take_device(spim_renderer *renderer, spim_error *err);
void spim_renderer_leave_device(spim_renderer *renderer);
void spim_renderer_forget_censuses(spim_renderer *renderer);

/* A shot with its layout and camera. It borrows the scene. */
spim_status spim_shot_open(spim_renderer *renderer, const spim_scene *scene,
                           const spim_render_params *params, spim_shot **out, spim_error *err);
void spim_shot_close(spim_shot *shot);

/* plan.c */

/* Shares out the device's memory, and decides whether the shot streams. */
spim_status spim_supply_plan(spim_renderer *renderer, spim_shot *shot, spim_error *err);
uint64_t spim_renderer_canvas_bytes(const spim_renderer *renderer);
void spim_warn_of_pyramid(const spim_shot *shot);

/* supply.c */

/* The frame of shots[0]. If it streams, the same pass fills the sheets of the others. */
spim_status spim_supply_and_take(spim_renderer *renderer, spim_shot *const *shots, int count,
                                 spim_frame **out, spim_error *err);

/* plain.c */

/* As spim_render. */
spim_status spim_render_plain(spim_renderer *renderer, const spim_scene *scene,
                              const spim_render_params *params, spim_frame **out, spim_error *err);

/* Renders the scenes in order. Neighbours that stream the same voxels share one pass over them,
 * as far as host memory allows. */
spim_status spim_render_plain_many(spim_renderer *renderer, const spim_scene *const *scenes,
                                   size_t count, const spim_render_params *params,
                                   spim_frame_fn take, void *user, spim_error *err);

#endif
