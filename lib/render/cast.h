/* Casting one channel's rays through one volume. */
#ifndef SPIM_RENDER_CAST_H
#define SPIM_RENDER_CAST_H

#include "render/film.h"
#include "render/plan.h"
#include "render/rays.h"
#include "volume/light.h"
#include "volume/selection.h"

/* A description on its way to pixels. All is borrowed. */
typedef struct {
    const spim_render_desc *desc;
    const spim_instance *instances; /* the description's, or a level of detail of them */
    double (*windows)[2];           /* for each channel, as are the films */
    spim_film *films;
    const spim_supply *supply;
} spim_view;

/* What rays are cast with. */
typedef struct {
    spim_device *device;
    spim_framebuffer *framebuffer;
    uint64_t allowance; /* the framebuffer's */
    spim_render_params params;
    spim_logger *logger;
    spim_light *light; /* that of the last lit view */
    spim_stopwatch watch;
} spim_caster;

/* Brings a film in the framebuffer up to date for a tile, for the parts up to `last_part`, and sets
 * *is_new if that took rays. Values up to `threshold` may come out as NaN. */
spim_status spim_cast_tile(spim_caster *caster, const spim_view *view, int channel, int64_t tile,
                           int last_part, float threshold, spim_progress progress, bool *is_new,
                           spim_error *err);
/* Fills `patch`, which is at most a tile large, with a brick's share of a merged film. There is a
 * volume for each of the channel's mates. */
spim_status spim_cast_brick(spim_caster *caster, const spim_view *view, const spim_brick *brick,
                            spim_volume *const *volumes, const spim_host_layers *patch,
                            spim_progress progress, spim_error *err);

/* lit.c */

/* A hash of what decides the film of channels that share a ray, beside the rays. */
uint64_t spim_lit_key(const spim_caster *caster, const spim_view *view, int channel);
/* Has their transfer functions and their light in the framebuffer, and fills in the job. */
spim_status spim_lit_prepare(spim_caster *caster, const spim_view *view,
                             const spim_voxel_space *space, lit_job *job, spim_error *err);

#endif
