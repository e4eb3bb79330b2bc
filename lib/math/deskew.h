/* The geometry of a stage-scanned stack, which the option and the filter `deskew` share. */
#ifndef SPIM_MATH_DESKEW_H
#define SPIM_MATH_DESKEW_H

#include "base/error.h"
#include "base/text.h"
#include "math/geometry.h"

typedef struct {
    double angle;   /* between the planes and the stage's travel */
    int axis;       /* of a plane, the one that leans: 0 for x, 1 for y */
    double step;    /* the stage's travel per plane; NaN if it is not given */
    double spacing; /* or else the distance between planes; NaN likewise */
} spim_deskew;

/* From "angle=31.8:axis=y:step=0.4". The result is checked. */
spim_status spim_deskew_parse(const char *text, spim_deskew *deskew, spim_error *err);
spim_status spim_deskew_check(const spim_deskew *deskew, spim_error *err);

/* From voxel coordinates, in which voxel i spans [i, i + 1), to a world in which the bounding box
 * of `shape` voxels starts at 0. */
spim_affine spim_deskew_map(const spim_deskew *deskew, spim_vec voxel_size, const int64_t shape[3]);

/* How far, in voxels along x and y, the point of the next plane that is nearest in the world lies
 * back from the same voxel. A sample at z mixes plane k at (x, y) + (z - k) * slant. */
spim_vec spim_deskew_slant(const spim_affine *world_from_voxel);

/* How many voxels further than a trilinear one such a sample may reach. */
static inline int64_t spim_slant_reach(double slant)
{
    return (int64_t)fmin(ceil(fabs(slant) - 1e-9), 1 << 22);
}

/* The geometry in words, since a wrong sign mirrors the specimen without any other trace. */
spim_phrase spim_deskew_phrase(const spim_deskew *deskew, spim_vec voxel_size, bool calibrated);

#endif
