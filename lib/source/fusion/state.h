/* The inside of a fused source. */
#ifndef SPIM_SOURCE_FUSION_STATE_H
#define SPIM_SOURCE_FUSION_STATE_H

#include "os/thread.h"
#include "source/boxes.h"
#include "source/fusion/fusion.h"

/* Where one volume of a part lies on the grid. */
typedef struct {
    const spim_source *source;
    spim_affine own_from_grid;
    spim_vec slant;
    spim_pad inside; /* the grid's voxels that it covers, */
    spim_box reach;  /* and the box around those; empty if it has no such volume */
} spim_cover;

typedef struct {
    spim_fusion fusion; /* owns its parts */
    spim_source **sources;
    spim_voxel_grid grid; /* of this level */
    spim_cover *covers;   /* of each part's first volume */
    int64_t cores;        /* each of which may be reading a box */
    spim_lock computing;  /* around parts that compute their voxels, and use all cores for it */
} spim_fused;

/* source.c */
spim_cover spim_fused_cover(const spim_fused *self, int64_t part, int64_t time, int64_t channel);
/* A part's pad in the voxels of the grid. */
spim_pad spim_cover_pad(const spim_cover *cover, spim_pad own);

/* gaps.c: makes padding of what the parts leave uncovered. */
spim_status spim_fused_pad_gaps(spim_source *source, spim_logger *logger, spim_error *err);

/* read.c */
spim_status spim_fused_read(const spim_source *source, spim_region region, spim_block into,
                            spim_error *err);

/* sample.c: the voxels of a part that one box of the grid needs. Starts zeroed, but for `cover`. */
typedef struct {
    spim_cover cover;
    spim_box box;   /* of the grid, within the cover's reach */
    spim_box under; /* of the part */
    bool picks;
    bool by_rows;      /* a row of the grid runs along one of the part, which has no padding here */
    spim_block voxels; /* in their own type if by rows, else doubles with NaN for padding */
    double *ramp, *line; /* by rows: the weights along x, and room for a row of the part */
    spim_padding hidden; /* the part's padding, on the grid */
} spim_patch;

/* Whether the grid's rows run along those of the part. */
bool spim_cover_is_aligned(const spim_cover *cover);
spim_box spim_cover_under(const spim_cover *cover, spim_box box);
/* The patch needs clearing after a failure too. */
spim_status spim_patch_load(spim_patch *patch, spim_region region, spim_error *err);
void spim_patch_clear(spim_patch *patch);
/* The value and the weight of `count` voxels of the grid from `start` on, all of which the part
 * covers. Its padding has the weight 0. */
void spim_patch_sample(const spim_patch *patch, const int64_t start[3], int64_t count,
                       double *values, double *weights);

#endif
