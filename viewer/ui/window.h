/* The window: its OpenGL context, its scale, and painting only when something has changed. */
#ifndef VIEWER_UI_WINDOW_H
#define VIEWER_UI_WINDOW_H

#include <spimray.h>

#include "ui/ui.h"

typedef struct {
    unsigned name;
    int width, height;
} texture;

typedef struct {
    SDL_Window *sdl;
    SDL_GLContext gl;

    float asked_scale; /* 0: the display's */
    float scale;       /* pixels per point */
    float points_per_unit;
    int pixels[2];
    ui_point points;
    uint64_t painted; /* a hash of what is on the screen */
    bool damaged;     /* it must be painted even if the interface looks the same */
} window;

/* `scale` is 0 for the display's own. Close the window even after a failure. */
spim_status window_open(window *w, float scale, spim_error *err);
void window_close(window *w);

/* Takes up the present size and scale. Call it between frames of the interface. */
void window_measure(window *w);
/* Shows the last frame of the interface. Returns false if the screen already did. */
bool window_present(window *w);
void window_fill_texture(window *w, texture *t, const spim_frame *frame);
void window_toggle_full_screen(window *w);

/* The nearest rectangle whose edges lie between pixels. */
ui_rect window_snap(const window *w, ui_rect rect);

/* Ends the wait for an event. Any thread may call it. */
void window_wake(void *unused);

#endif
