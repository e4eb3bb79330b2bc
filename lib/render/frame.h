/* A picture while its panels are developed, and the frame that it becomes. */
#ifndef SPIM_RENDER_FRAME_H
#define SPIM_RENDER_FRAME_H

#include "figure/figure.h"
#include "render/cast.h"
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

typedef struct {
    spim_figure figure;
    double windows[SPIM_MAX_SHOWN][2];     /* less each channel's offset */
    double percentiles[SPIM_MAX_SHOWN][2]; /* the same, as found and before any falling back */
    spim_scene *settled;                   /* its scene, with all that was automatic filled in */
    spim_frame *frame;
} spim_picture;

/* It borrows the scene, and its figure is still to be described and arranged. */
spim_status spim_picture_create(const spim_scene *scene, spim_picture **out, spim_error *err);
void spim_picture_destroy(spim_picture *picture);

/* Once the windows are chosen. It warns of what the voxels keep the picture from showing. */
spim_status spim_picture_settle(spim_picture *picture, const spim_plan *plan,
                                const spim_supply *supply, spim_logger *logger, spim_error *err);
/* After that. The frame's layers start as NaN. */
spim_status spim_picture_begin_frame(spim_picture *picture, const spim_caster *caster,
                                     const spim_supply *supply, spim_error *err);

/* Where a panel's pixels go. */
spim_bitmap spim_picture_cell(const spim_picture *picture, const spim_panel *panel);
/* Downloads a tile of those planes of a film that the frame has layers for. */
spim_status spim_picture_take_layers(spim_picture *picture, const spim_panel *panel, int channel,
                                     const spim_film *film, spim_framebuffer *framebuffer,
                                     int64_t tile, spim_error *err);
void spim_picture_add_cost(spim_picture *picture, double kernel_ms);

/* Draws the overlays, and hands over the frame. */
spim_status spim_picture_finish(spim_picture *picture, spim_font **font, spim_logger *logger,
                                spim_frame **out, spim_error *err);

#endif
