/* The part of Dear ImGui that the viewer uses, for C. Lengths are points: pixels divided by the
 * display's scale. A label's text from "##" on is not shown, and only tells controls apart. */
#ifndef VIEWER_UI_UI_H
#define VIEWER_UI_UI_H

#include <SDL.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    float x, y;
} ui_point;

typedef struct {
    float x, y, width, height;
} ui_rect;

typedef uint32_t ui_color; /* 0xRRGGBBAA */

#define UI_BACKDROP 0x0D0F12FFu
#define UI_PANEL 0x1B1E24FFu
#define UI_POPUP 0x242830FFu
#define UI_FIELD 0x2D323CFFu
#define UI_HOVER 0x3B424FFFu
#define UI_TEXT 0xDDE1E8FFu
#define UI_DIM 0x959DABFFu
#define UI_ACCENT 0x5CA9F0FFu
#define UI_CHOSEN 0x2F5A85FFu
#define UI_WARNING 0xEDBE62FFu
#define UI_ERROR 0xF58A80FFu

enum { UI_ROW_HEIGHT = 24, UI_GAP = 6, UI_PADDING = 12 };

/* Frames */

/* The OpenGL context stays current from the one to the other. Destroy even after a failure. */
bool ui_create(SDL_Window *window, SDL_GLContext gl);
void ui_destroy(void);
/* `watch` hears of each visible control, named by its groups and its label. */
void ui_watch(void (*watch)(void *user, const char *name, ui_rect rect), void *user);
void ui_load_fonts(float scale);
void ui_feed(const SDL_Event *event, float points_per_unit);
/* `elapsed` is the seconds since the last frame. Tooltips show while the pointer rests. */
void ui_frame_begin(ui_point size, double elapsed, bool pointer_rests);
void ui_frame_end(void);
/* Of the last frame's triangles; and their drawing on `size` pixels, at most once. */
uint64_t ui_frame_hash(void);
void ui_frame_paint(const int size[2], float scale);

/* Input */

ui_point ui_pointer(void);
bool ui_is_typing(void);
/* A mouse button is down. */
bool ui_is_held(void);

/* Layout */

typedef enum { UI_REGION_FIXED, UI_REGION_SCROLLS, UI_REGION_FLOATS } ui_region_kind;

/* A floating region has a background, lies on top, and is as high as its content. */
void ui_region_begin(const char *name, ui_rect rect, ui_point padding, ui_region_kind kind);
void ui_region_end(void);
void ui_list_begin(const char *name, float height);
void ui_list_end(void);
void ui_group_begin(const char *name);
void ui_group_end(void);
void ui_disable_begin(bool disabled);
void ui_disable_end(void);
void ui_popup_open(const char *name);
/* At the pointer, or in the window's middle. Escape or a click elsewhere closes it. */
bool ui_popup_begin(const char *name, float width, bool centred);
bool ui_popup_is_open(void);
void ui_popup_close(void);
void ui_popup_end(void);
void ui_same_line(float gap);
/* Where the next control goes, and the room that is left from there. */
ui_rect ui_room(void);
void ui_move_to(ui_point place);
void ui_space(float width, float height);

/* Controls. A width of 0 fits the label, and a negative one leaves that much of the row free. */

void ui_text(ui_color color, const char *text);
void ui_paragraph(ui_color color, const char *text);
/* For the last control. */
void ui_tooltip(const char *text);
bool ui_button(const char *label, float width, ui_color background);
bool ui_checkbox(const char *label, bool *value);
bool ui_item(const char *label, bool chosen);
bool ui_combo_begin(const char *label, const char *shown, float width);
void ui_combo_end(void);
bool ui_color_picker(const char *label, float rgb[3], float width);
void ui_focus_next(void);

typedef struct {
    const char *text; /* as it stands; valid until the next field */
    bool done;        /* it was changed, and has now been left */
    bool entered;     /* Enter was pressed */
} ui_edit;

ui_edit ui_field(const char *label, const char *text, const char *hint, float width, int lines);

/* Rows that scroll under their headings. Only the cells in view are asked for. */
typedef struct {
    int columns, rows, chosen;
    const char *(*cell)(void *user, int row, int column); /* row -1 has the headings */
    void *user;
} ui_table;

typedef struct {
    int row, heading; /* that was clicked, or -1 */
} ui_table_click;

/* It takes the rest of the region. */
ui_table_click ui_table_show(const char *name, const ui_table *table);

/* What the pointer does to a rectangle that the caller draws. */
typedef struct {
    ui_rect rect;
    bool hovered, pressed, held, released, clicked, double_clicked;
    bool primary; /* the left button, not the middle or right one */
    ui_point drag;
    float wheel;
} ui_touch;

ui_touch ui_area(const char *label, float width, float height);

/* Drawing, in the current region */

void ui_draw_box(ui_rect rect, ui_color color, float rounding);
void ui_draw_disc(ui_point middle, float radius, ui_color color);
void ui_draw_ring(ui_point middle, float radius, ui_color color, float width);
void ui_draw_ramp(ui_rect rect, ui_color left, ui_color right);
void ui_draw_line(ui_point from, ui_point to, ui_color color, float width);
void ui_draw_text(ui_point corner, ui_color color, const char *text);
void ui_draw_image(ui_rect rect, unsigned texture);
void ui_clip_begin(ui_rect rect);
void ui_clip_end(void);
ui_point ui_text_size(const char *text);

typedef enum { UI_FONT_BOLD = 1, UI_FONT_TITLE } ui_font;

void ui_font_begin(ui_font font);
void ui_font_end(void);

#ifdef __cplusplus
}
#endif

#endif
