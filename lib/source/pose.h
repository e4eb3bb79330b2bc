/* A pose is what a source says of its place, and what that becomes beside other sources, which may
 * fill in what it leaves open. It speaks of the finest level, time point 0 and channel 0. */
#ifndef SPIM_SOURCE_POSE_H
#define SPIM_SOURCE_POSE_H

#include "source/source.h"

/* How a pose came by its place. */
typedef enum {
    SPIM_FIT_STATED,
    SPIM_FIT_COINCIDES, /* with another of its extent */
    SPIM_FIT_BINNED,    /* likewise, by a voxel size that is guessed from the two shapes */
    SPIM_FIT_NONE       /* nothing says, so it lies at the first one's corner */
} spim_fit;

typedef struct {
    spim_affine map;
    spim_vec size, sides; /* its voxels along each axis, and the sides of one */
    bool is_known[3];     /* that side is in µm */
    spim_vec bare_sides;  /* in the nameless unit of a file that states no voxel size; else 0 */
    spim_position position;
    spim_vec origin_um; /* a stage position that waits for a voxel size, or NaN */
    bool is_labels;     /* of the others, and no input itself */
    spim_fit fit;
} spim_pose;

spim_pose spim_pose_of(const spim_source *source);

/* Gives it these sides in µm. A place on the stage stays, and one that counts voxels follows. */
void spim_pose_resize(spim_pose *pose, spim_vec sides);
/* Takes the sides that it does not know from `model`, or brings both to one unit. */
void spim_pose_calibrate(spim_pose *pose, const spim_pose *model);
/* Brings a calibrated pose into the world of `first`. If it has no position, it coincides with
 * `twin`, which lies in that world and has its extent, or is NULL. */
void spim_pose_lay(spim_pose *pose, const spim_pose *first, const spim_pose *twin);
/* Both steps, for labels beside their data alone. */
spim_pose spim_pose_of_labels(const spim_source *labels, const spim_pose *data);

bool spim_poses_have_one_shape(const spim_pose *a, const spim_pose *b);
/* These two allow for less than a voxel, which binning rounds off. */
bool spim_poses_have_one_extent(const spim_pose *a, const spim_pose *b);
bool spim_pose_holds(const spim_pose *outer, const spim_pose *inner);
bool spim_poses_overlap(const spim_pose *a, const spim_pose *b);

#endif
