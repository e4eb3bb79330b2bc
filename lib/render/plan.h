/* How a picture's voxels get to its rays. A plan is pure data: making it reads no voxel and calls
 * no driver. */
#ifndef SPIM_RENDER_PLAN_H
#define SPIM_RENDER_PLAN_H

#include "spimray/render.h"
#include "volume/reduction.h"

/* What there is to plan with. */
typedef struct {
    const spim_device *device; /* only its limits and its form count */
    uint64_t budget;
    spim_render_params params;
    int rank, ranks;  /* both 0 outside a team */
    bool starts_cold; /* nothing is resident, and no other picture comes with this one */
} spim_plan_terms;

typedef struct {
    spim_plan_terms terms;
    uint64_t for_films, for_voxels; /* the shares of the budget */
    int64_t factors[3];             /* of the finest instance; spim_spec_for gives each one's own */
    bool streams;                   /* in bricks, instead of being resident all at once */
    bool statistics_first; /* its rays need windows or shadows that only a pass over all voxels
                              gives */
} spim_plan;

spim_status spim_plan_make(const spim_plan_terms *terms, const spim_render_desc *desc,
                           spim_plan *plan, spim_error *err);
/* Makes the plan of `first` serve another description too, if they stream the same voxels. */
bool spim_plan_join(spim_plan *plan, const spim_render_desc *first, const spim_render_desc *other);
/* The device memory that its bricks take at most. */
uint64_t spim_plan_brick_bytes(const spim_plan *plan);

/* What is loaded and cast at one go. A resident volume is one brick. */
typedef struct {
    int instance;
    bool is_whole;
    spim_box owned;  /* otherwise the blocks whose samples it takes, */
    spim_box loaded; /* and the voxels that those need */
    bool ends[2];    /* it is the last of its row, and of its slab */
} spim_brick;

/* The bricks of one channel, each of which is cast for every view while it is there. */
typedef struct {
    int channel;
    int view_count;          /* 0 if it only gathers statistics */
    bool gathers_statistics; /* so it reads every voxel, and not only those in sight */
    bool gathers_lattices;   /* of the channel's mates, along with that */
    spim_brick *bricks;      /* by instance, then with x running fastest; the caller frees them */
    int64_t brick_count, capacity;
    int64_t counts[3]; /* the most that any instance is cut into along each axis */
    int sharing_axis;  /* across which ranks share the last instance */
} spim_pass;

/* Fills in a pass whose first four fields are set. There is one description even for no view. */
spim_status spim_plan_pass(const spim_plan *plan, const spim_render_desc *const *descs,
                           spim_pass *pass, spim_error *err);

#endif
