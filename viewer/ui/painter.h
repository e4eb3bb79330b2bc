/* Every OpenGL call: textures, and the drawing of a frame of the interface. */
#ifndef VIEWER_UI_PAINTER_H
#define VIEWER_UI_PAINTER_H

#include <spimray.h>

#include "ui/ui.h"

typedef struct {
    unsigned name;
    int width, height;
} texture;

typedef struct {
    unsigned program, vertex_array, buffers[2];
    texture atlas;
    float scale;
    int height;
    const ui_vertex *uploaded;
} painter;

/* All of these need a current OpenGL 3.3 context. */
spim_status painter_create(painter *p, spim_error *err);
/* Draws the last frame of the interface on `size` pixels. */
void painter_paint(painter *p, const int size[2], float scale);

/* `bits` is 8 or 16 for each of a pixel's four components. */
void texture_fill(texture *t, const void *pixels, int width, int height, int bits);

#endif
