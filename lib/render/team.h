/* A pass that a team shares. */
#ifndef SPIM_RENDER_TEAM_H
#define SPIM_RENDER_TEAM_H

#include "render/pass.h"
#include "render/renderer.h"

/* As spim_pass_run, on the context that leads. `shot` is any of those that the pass is for. */
spim_status spim_team_run(spim_renderer *renderer, const spim_shot *shot, spim_pass *pass,
                          spim_box blocks, spim_progress progress, spim_error *err);

#endif
