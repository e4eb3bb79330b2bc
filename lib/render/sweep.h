/* When a CPU sweeps its rays, as kernels/render/sweep.cl describes, and the geometry of that. */
#ifndef SPIM_RENDER_SWEEP_H
#define SPIM_RENDER_SWEEP_H

#include "kernels/render/sweep_job.h"
#include "render/rays.h"

/* False if the rays must be cast one packet at a time. The two ways round differently, so the
 * answer must not depend on which brick, tile or part is cast. */
bool spim_sweep_plan(const spim_voxel_space *space, const cast_job *job, sweep_job *sweep);

/* Lays tiles over the rays of one launch, and gives a work item for each. */
spim_range spim_sweep_cover(sweep_job *sweep, const cast_job *job);

#endif
