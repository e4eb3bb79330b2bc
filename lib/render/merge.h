/* Merging the rays of bricks, a mosaic's tiles and ranks into a film in host memory. */
#ifndef SPIM_RENDER_MERGE_H
#define SPIM_RENDER_MERGE_H

#include "render/cast.h"
#include "render/plan.h"

/* Where light is absorbed, order matters, and it differs from ray to ray. Along one axis, though,
 * a ray meets bricks either in rising order or in falling. So the bricks of a row are merged first,
 * then the rows of a slab, then the slabs. */
typedef struct {
    const spim_view *view;
    int channel;
    spim_host_layers partial[2]; /* of the row and of the slab; without data where none is needed */
} spim_merger;

/* The most host memory that a description's merged films take. */
uint64_t spim_merge_bytes(const spim_render_desc *desc, uint64_t layers);
/* The host memory that the films of all views of a plan may take. */
uint64_t spim_merge_room(const spim_plan *plan);
/* The key of a merged film that would serve the view. */
uint64_t spim_merge_key(const spim_caster *caster, const spim_view *view, int channel);

/* Empties the view's film, whose key the caller sets when all is added. The merger needs clearing
 * after a failure too. */
spim_status spim_merger_begin(spim_merger *self, const spim_view *view, const spim_pass *pass,
                              spim_error *err);
/* Casts the pixels that the brick may cover, and adds them. There is a volume for each mate. */
spim_status spim_merger_add(spim_merger *self, spim_caster *caster, const spim_brick *brick,
                            spim_volume *const *volumes, spim_progress progress, spim_error *err);
void spim_merger_clear(spim_merger *self);

/* Adds layers of an instance's voxels that lie further along an axis than all so far. */
spim_status spim_merge_behind(const spim_view *view, int instance, int axis,
                              const spim_host_layers *from, spim_error *err);

#endif
