/* The status line. */
#include "panels/panels.h"

/* Draws up to *right, and moves that left. */
static void draw_from_right(float *right, float y, ui_color color, const char *text)
{
    if (!*text) return;
    *right -= ui_text_size(text).x;
    ui_draw_text((ui_point){*right, y}, color, text);
    *right -= 20;
}

static void show_loading_switch(session *s, float *right, float y)
{
    const float width = 72;
    ui_move_to((ui_point){*right - width, y});
    *right -= width + UI_PADDING;
    if (s->stopped ? widget_button("Resume##Resume loading", width, false, "Load the finer voxels")
                   : widget_button("Cancel##Cancel loading", width, false,
                                   "Keep to the voxels that have loaded (Esc)"))
        panes_stop_loading(s, !s->stopped);
}

void status_show(session *s, ui_rect rect)
{
    ui_region_begin("Status", rect, (ui_point){0}, UI_REGION_FIXED);
    ui_draw_box((ui_rect){rect.x, rect.y, rect.width, 1}, UI_FIELD, 0);
    float y = rect.y + 7, left = rect.x + UI_PADDING, right = rect.x + rect.width - UI_PADDING;
    phrase pointer = status_of_pointer(s), caveats = status_of_picture(s);
    if (session_knows_data(s)) {
        const picture *shown = &s->panes[PANE_3D].shown;
        const char *device = spim_frame_describe(shown->frame)->device;
        float room = right - left - ui_text_size(caveats.text).x - 640, before = right;
        draw_from_right(&right, y, UI_DIM, phrase_of("%.0f ms", ceil(shown->ms)).text);
        right = fminf(right, before - 66);
        if (room > 60)
            draw_from_right(&right, y, UI_DIM, phrase_fitted(device, fminf(room, 340)).text);
    }
    if (panes_await_voxels(s)) show_loading_switch(s, &right, rect.y + 3);
    draw_from_right(&right, y, UI_WARNING, caveats.text);
    ui_draw_text((ui_point){left, y},
                 s->pointed.pane >= 0 && s->pointed.pick.found ? UI_TEXT : UI_DIM,
                 phrase_fitted(pointer.text, right - left).text);
    ui_region_end();
}
