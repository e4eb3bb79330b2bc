/* How each channel's voxels are held on the device: less which offset, and in blocks of which kind.
 *
 * The offset follows from the window (volume/coding.h). An automatic window in turn comes from the
 * loaded voxels, so a picture whose window calls for another offset is made again. */
#ifndef SPIM_RENDER_CODINGS_H
#define SPIM_RENDER_CODINGS_H

#include "render/frame.h"

typedef struct {
    spim_source *source; /* held */
    uint64_t version;
    spim_region region;
    spim_keep keep;
    double offset;
    uint64_t settled_for; /* a hash of what decided the automatic window; 0 while that is open */
    bool is_provisional;  /* it was settled on a first level of detail */
} spim_coding;

/* Those of the last pictures, by a channel's place. They spare later frames the search, and let
 * side viewports use the main one's voxels. Starts zeroed. */
typedef struct {
    spim_coding main[SPIM_MAX_SHOWN], aside[SPIM_MAX_SHOWN];
} spim_codings;

void spim_codings_clear(spim_codings *codings);

/* For a description that has no offsets yet. */
void spim_codings_apply(const spim_codings *codings, const spim_render_params *params,
                        spim_render_desc *desc);

/* Once a picture's windows are chosen, for the `attempt`-th time from 0. False if it must be
 * resolved and made again, which is never so after the third. */
bool spim_codings_settle(spim_codings *codings, const spim_render_params *params,
                         const spim_picture *picture, const spim_supply *supply, int attempt);

#endif
