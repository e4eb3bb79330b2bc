/* One channel's volume as a camera sees it. In voxel space, resident voxel i has its centre at i.
 */
#ifndef SPIM_RENDER_VOXEL_SPACE_H
#define SPIM_RENDER_VOXEL_SPACE_H

#include "scene/camera.h"
#include "volume/volume.h"

typedef struct {
    const spim_camera *camera;
    const spim_layout *layout;
    const spim_shown *shown;
    const spim_volume *volume;
    const spim_box *owned; /* of a brick, the blocks whose samples it takes; else NULL */
    bool draft;

    spim_affine voxel_from_world, world_from_voxel;
    int64_t origin[3]; /* the source's block that lies at 0 */
    spim_vec slant;    /* as in base/deskew.h; 0 unless the channel is deskewed */
    double back_depth; /* of the cropped box's farthest corner from the eye */
} spim_voxel_space;

/* Works out the second group of fields from the first. */
void spim_voxel_space_place(spim_voxel_space *space);

static inline spim_vec spim_in_voxels(const spim_voxel_space *space, spim_vec direction)
{
    return spim_affine_direction(&space->voxel_from_world, direction);
}

/* From a pixel's ray to that of the next along u (side 0) or v, at some depth, and at right angles
 * to the line of sight. Of a deskewed stack, it counts voxels along and across the planes. */
spim_vec spim_pixel_gap(const spim_voxel_space *space, int side, double depth);

#endif
