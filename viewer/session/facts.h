/* What the 3D view's last frame tells of the data and of its camera. */
#ifndef VIEWER_SESSION_FACTS_H
#define VIEWER_SESSION_FACTS_H

#include <spimray.h>

#include "session/phrase.h"
#include "session/world.h"

typedef struct {
    const spim_frame *frame; /* borrowed; NULL before the first */
    uint64_t inputs_key;
    int channel_count;
    int64_t shape[3], times;
    double voxel_size[3];
    bool calibrated;
    bounds whole, cropped;
    vec3s right, forward;
    world_point middle; /* of the picture, in the plane through the centre */
    double perspective, field_height;
    double matrices[2][16]; /* modelview and projection */
} facts;

/* `across` and `down` run from 0 to 1. */
world_point frame_point(const spim_frame *frame, double across, double down, double depth);
facts facts_of(const spim_frame *frame);
/* Where a place among the voxels that the crop counts lies. Voxel i spans [i, i + 1). */
world_point facts_point(const facts *f, const double voxel[3]);
/* The way back. */
void facts_voxel(const facts *f, world_point point, double voxel[3]);
const spim_frame_channel_info *facts_channel(const facts *f, int channel);
/* The channel's colour in that frame, by its name if it has one. */
phrase facts_color(const facts *f, int channel);
/* A coordinate, with as many decimals as tell voxels apart. */
phrase facts_length(const facts *f, int axis, double length);
/* Since the first time point, as in "1:02:30"; empty if the file does not say. */
phrase facts_time(const facts *f);
/* As in "1/4 × 1/4 × 1". */
phrase facts_reduction(const int64_t factors[3]);

#endif
