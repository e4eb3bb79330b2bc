/* The 3D view, and what the mouse does in it. */
#include "camera.h"
#include "panels/panels.h"

static const double degrees_across = 200; /* for a drag along the shorter side */
static const double zoom_per_notch = 1.2;

static void follow_mouse(app *a, ui_touch touch)
{
    double scale = a->window.scale;
    double per_point = degrees_across / fminf(touch.rect.width, touch.rect.height);
    bool dragged = touch.drag.x != 0 || touch.drag.y != 0;
    if (dragged || touch.wheel != 0) a->previewing = false;
    if (dragged && touch.primary && !(SDL_GetModState() & KMOD_SHIFT)) {
        a->spinning = false;
        camera_turn(a, per_point * touch.drag.x, per_point * touch.drag.y);
    } else if (dragged) {
        camera_pan(a, scale * touch.drag.x, scale * touch.drag.y);
    }
    if (touch.wheel != 0) {
        camera_zoom(a, pow(zoom_per_notch, touch.wheel),
                    scale * (ui_pointer().x - touch.rect.x - touch.rect.width / 2),
                    scale * (ui_pointer().y - touch.rect.y - touch.rect.height / 2));
        app_extend_gesture(a);
    }
    if (touch.double_clicked) questions_point(a, PANE_3D, ASK_CENTER);
    if (touch.hovered && !touch.held) questions_point(a, PANE_3D, ASK_POINTED);
}

void picture_show(app *a, ui_rect rect)
{
    ui_region_begin("Picture", rect, (ui_point){0}, UI_REGION_FIXED);
    ui_touch touch = panes_show(a, PANE_3D, "3D", rect);
    if (app_knows_data(a)) {
        follow_mouse(a, touch);
        if (!a->panels_hidden && a->tab == TAB_GEOMETRY) guides_draw_cuts(a, &a->panes[PANE_3D]);
        if (a->pointed.pane > PANE_3D) guides_draw_cursor(a, &a->panes[PANE_3D]);
    }
    ui_region_end();
}
