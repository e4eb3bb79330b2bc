/* A pass that a team shares. Rank 0 sends each member an order, and the scenes of its views. The
 * member opens them as its own, takes its slab of the voxels through the same pass, and answers
 * with its statistics and its films. */
#ifndef SPIM_RENDER_TEAM_H
#define SPIM_RENDER_TEAM_H

#include "render/render.h"

/* As spim_run_pass, on the context that leads. */
spim_status spim_team_pass(spim_run *run, spim_pass *pass, spim_progress progress, spim_error *err);

#endif
