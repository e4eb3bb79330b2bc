/* What a renderer keeps from one frame to the next, and how it shares out the device's memory. */
#ifndef SPIM_RENDER_RENDERER_H
#define SPIM_RENDER_RENDERER_H

#include "figure/font.h"
#include "render/cast.h"
#include "render/codings.h"
#include "render/window.h"
#include "scene/annotations.h"
#include "scene/inputs.h"
#include "volume/lod.h"
#include "volume/stream_statistics.h"

/* One more than callers have, for the single pixels of picks. */
enum { SPIM_VIEWPORTS = SPIM_MAX_VIEWPORTS + 1 };

struct spim_renderer {
    spim_context *ctx;
    spim_logger logger;
    spim_inputs inputs;
    spim_marks_cache marks;
    bool has_lost_team; /* it failed with orders out, whose answers would pass for later ones */

    spim_device *device;
    uint64_t ceiling; /* lowered when the device fails to give what the budget allowed */
    uint64_t budget;
    unsigned refusals; /* the device's count when the present run was planned */
    spim_brick_cache cache;
    spim_selection playing; /* what the last frame showed, or was going to */
    spim_lod lod;
    spim_streams streams;

    spim_framebuffer framebuffers[SPIM_VIEWPORTS];
    spim_window_cache windows;
    spim_lattice lattices[SPIM_MAX_SHOWN]; /* of the channels that last needed one */
    spim_light light;
    spim_font *font;
    spim_codings codings;
};

/* Fills in the defaults, and checks the rest. */
spim_status spim_render_params_read(spim_render_params *own, const spim_render_params *params,
                                    spim_error *err);

/* Opens the scene's inputs, and neither reads a voxel nor says anything. The description needs
 * clearing after a failure too. */
spim_status spim_renderer_describe(spim_renderer *renderer, const spim_scene *scene,
                                   spim_progress progress, spim_render_desc *desc, spim_error *err);
/* The same for a scene that is about to be rendered: with notes and a device. */
spim_status spim_renderer_resolve(spim_renderer *renderer, const spim_scene *scene,
                                  const spim_render_params *params, spim_render_desc *desc,
                                  spim_error *err);

spim_status spim_renderer_terms(spim_renderer *renderer, const spim_render_params *params,
                                spim_plan_terms *terms, spim_error *err);
/* Shares out the memory as a plan says. */
spim_caster spim_renderer_adopt(spim_renderer *renderer, const spim_plan *plan,
                                const spim_render_desc *desc);
/* Fills a supply that is begun, by a plan that does not stream. */
spim_status spim_renderer_load(spim_renderer *renderer, const spim_plan *plan,
                               const spim_scene *scene, const spim_render_desc *desc,
                               spim_supply *supply, spim_error *err);
/* The other viewports keep theirs, as long as there is room. */
spim_status spim_renderer_prepare_framebuffer(spim_renderer *renderer, const spim_caster *caster,
                                              spim_framebuffer_needs needs, spim_error *err);
uint64_t spim_renderer_film_bytes(const spim_renderer *renderer);

/* A device reports its total memory, not what other programs have left of it. So a run whose
 * memory is refused is planned again within less. */
typedef struct {
    uint64_t first_ceiling;

    int count;
    spim_error first;
} spim_retries;

spim_retries spim_retries_begin(const spim_renderer *renderer);
/* Takes the outcome of a run that set out to use `planned` bytes; 0 if less would not help.
 * Succeeds if the run did, or is to be tried again. */
spim_status spim_retries_judge(spim_retries *retries, spim_renderer *renderer, spim_status status,
                               const spim_error *problem, uint64_t planned, spim_error *err);

#endif
