/* A channel's layers for a whole picture, in host memory. The results of bricks, tiles and ranks
 * are merged here, since a device that must stream has no room for them. */
#ifndef SPIM_RENDER_SHEET_H
#define SPIM_RENDER_SHEET_H

#include "render/canvas.h"
#include "scene/camera.h"

/* Planes in the order of kernels/cast_job.h. A pixel whose value is NaN holds nothing. */
typedef struct {
    float *data;
    spim_rect rect; /* of the picture, what it covers */
    int planes;
    size_t row, plane; /* pitches */

    uint64_t key; /* a hash of all that decided its rays; 0 until it is complete */
    float least;  /* as in a canvas slot */
} spim_sheet;

/* One for each channel. Starts zeroed. */
typedef struct {
    spim_sheet *at;
    int count;
} spim_sheets;

spim_status spim_sheet_create(const spim_camera *camera, int planes, spim_sheet *sheet,
                              spim_error *err);
void spim_sheet_empty(spim_sheet *sheet);
void spim_sheet_clear(spim_sheet *sheet);

/* Keeps the sheets if their number stays. */
spim_status spim_sheets_resize(spim_sheets *sheets, int count, spim_error *err);
void spim_sheets_clear(spim_sheets *sheets);

static inline float *spim_sheet_plane(const spim_sheet *sheet, int plane)
{
    return sheet->data + (size_t)plane * sheet->plane;
}

typedef struct {
    spim_mode mode;
    float window_low; /* in the modes that absorb, the value that stands for no light */
    /* In those too: the ray of pixel (u, v) meets the voxels of `into` before those of `from` if
     * onward[0] + u * onward[1] + v * onward[2] is positive. */
    double onward[3];
} spim_merge;

/* `from` has the same planes, and covers part of the same picture. */
spim_status spim_sheet_merge(spim_sheet *into, const spim_sheet *from, const spim_merge *how,
                             spim_error *err);

#endif
