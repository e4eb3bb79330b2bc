/* Filling the sheets of shots whose voxels do not fit the device. */
#ifndef SPIM_RENDER_EXACT_H
#define SPIM_RENDER_EXACT_H

#include "render/renderer.h"

/* Whether one pass over the data can serve both. */
bool spim_exact_can_share(const spim_shot *a, const spim_shot *b);

/* Brings the sheets of shots that can share up to date, and the windows that come from surveys. */
spim_status spim_exact_fill(spim_renderer *renderer, spim_shot *const *shots, int count,
                            spim_error *err);

#endif
