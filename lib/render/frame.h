/* The frame's inside. */
#ifndef SPIM_RENDER_FRAME_H
#define SPIM_RENDER_FRAME_H

#include "render/shot.h"
#include "spimray/inspect.h"

typedef struct {
    spim_frame_channel_info info;
    char name[128];
} spim_frame_entry;

struct spim_frame {
    spim_frame_info info;
    spim_device *device; /* held, since the pixels may lie in its pinned memory */
    spim_host_block pixels;
    float *values, *depth, *normals; /* channel by channel; NULL if not asked for */
    double *windows;
    spim_scene *scene;

    spim_camera camera;
    spim_frame_geometry_info geometry;
    spim_frame_entry *channels; /* `geometry.shape.c` of them */
};

/* For a shot whose windows are chosen. Its layers start as NaN. */
spim_status spim_frame_create(const spim_shot *shot, spim_frame **out, spim_error *err);

/* frame_facts.c: fills in the last three fields. */
spim_status spim_frame_note_facts(const spim_shot *shot, spim_frame *frame, spim_error *err);

/* Where one of a channel's planes goes, or NULL if its layer was not asked for. */
float *spim_frame_plane(const spim_frame *frame, int channel, int plane);

#endif
