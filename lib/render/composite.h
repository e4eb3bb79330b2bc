/* From films to colour. */
#ifndef SPIM_RENDER_COMPOSITE_H
#define SPIM_RENDER_COMPOSITE_H

#include "render/cast.h"

/* A maximum up to this value looks like no hit at all, so rays need not find it. With `by_gamma`,
 * that includes what only the present gamma rounds to black. */
float spim_skip_threshold(const spim_view *view, int channel, bool by_gamma);

/* Fills in a film's occlusion plane, if it has one. */
spim_status spim_occlude(spim_caster *caster, const spim_view *view, int channel, int64_t tile,
                         spim_error *err);
/* Turns the films of a tile into its pixels, in the framebuffer. */
spim_status spim_composite(spim_caster *caster, const spim_view *view, int64_t tile,
                           spim_error *err);

#endif
