/* Casting one channel's rays through one volume. */
#ifndef SPIM_RENDER_CAST_H
#define SPIM_RENDER_CAST_H

#include "render/film.h"
#include "render/rays.h"
#include "render/plan.h"
#include "volume/selection.h"

/* A description on its way to pixels. All is borrowed. */
typedef struct {
    const spim_render_desc *desc;
    const spim_instance *instances; /* the description's, or a level of detail of them */
    double (*windows)[2];           /* for each channel, as are the films */
    spim_film *films;
} spim_view;

/* What rays are cast with. */
typedef struct {
    spim_device *device;
    spim_framebuffer *framebuffer;
    uint64_t allowance; /* the framebuffer's */
    spim_render_params params;
    spim_logger *logger;
    spim_stopwatch watch;
} spim_caster;

/* Brings a film in the framebuffer up to date for a tile, for the parts up to `last_part`, and sets
 * *is_new if that took rays. Values up to `threshold` may come out as NaN. */
spim_status spim_cast_tile(spim_caster *caster, const spim_view *view, int channel,
                           spim_volume *volume, int64_t tile, int last_part, float threshold,
                           spim_progress progress, bool *is_new, spim_error *err);
/* Fills `patch`, which is at most a tile large, with a brick's share of a merged film. */
spim_status spim_cast_brick(spim_caster *caster, const spim_view *view, const spim_brick *brick,
                            spim_volume *volume, const spim_host_layers *patch,
                            spim_progress progress, spim_error *err);

#endif
