/* The tabs and their sections. A new panel is one file and one row here. */
#include "panels/panels.h"

enum { TABS_HEIGHT = 38 };

static const char *const tab_names[TAB_COUNT] = {"Display", "Geometry", "Filters", "Figure",
                                                 "Movie"};

static const struct {
    tab tab;
    const char *title;
    void (*show)(session *s);
    void (*show_in_window)(app *a);    /* instead */
    bool (*applies)(const session *s); /* NULL: always */
} sections[] = {
    {TAB_DISPLAY, "Series", series_panel, NULL, series_panel_applies},
    {TAB_DISPLAY, "Rendering", rendering_panel},
    {TAB_DISPLAY, "Channels", NULL, channels_panel},
    {TAB_DISPLAY, "Annotations", NULL, annotations_panel},
    {TAB_GEOMETRY, "Cuts", cuts_panel},
    {TAB_GEOMETRY, "Volume", volume_panel},
    {TAB_GEOMETRY, "Tiles", stitch_panel, NULL, stitch_panel_applies},
    {TAB_GEOMETRY, "Camera", camera_panel},
    {TAB_GEOMETRY, "File", reading_panel},
    {TAB_FILTERS, "Pipeline", NULL, filters_panel},
    {TAB_FILTERS, "Labels", NULL, labels_panel},
    {TAB_FIGURE, "Overlays", overlays_panel},
    {TAB_FIGURE, "Picture", screenshot_panel},
    {TAB_MOVIE, "Keyframes", keyframes_panel},
    {TAB_MOVIE, "Export", NULL, movie_panel},
};

_Static_assert(SDL_arraysize(sections) <= sizeof(app){0}.folded, "each section can be folded");

static void show_tabs(app *a, ui_rect rect)
{
    ui_region_begin("Tabs", rect, (ui_point){4, 0}, UI_REGION_FIXED);
    float spare = rect.width - 8, bottom = rect.y + rect.height;
    for (tab t = 0; t < TAB_COUNT; t++) spare -= ui_text_size(tab_names[t]).x;
    float margin = floorf(spare / TAB_COUNT / 2);
    ui_draw_box((ui_rect){rect.x, bottom - 1, rect.width, 1}, UI_FIELD, 0);
    for (tab t = 0; t < TAB_COUNT; t++) {
        ui_touch touch =
            ui_area(tab_names[t], ui_text_size(tab_names[t]).x + 2 * margin, rect.height);
        if (touch.clicked) a->tab = t;
        ui_draw_text((ui_point){touch.rect.x + margin, rect.y + 11},
                     t == a->tab || touch.hovered ? UI_TEXT : UI_DIM, tab_names[t]);
        if (t == a->tab)
            ui_draw_box((ui_rect){touch.rect.x + 4, bottom - 2, touch.rect.width - 8, 2}, UI_ACCENT,
                        0);
        ui_same_line(0);
    }
    ui_region_end();
}

void sidebar_show(app *a, ui_rect rect)
{
    show_tabs(a, (ui_rect){rect.x, rect.y, rect.width, TABS_HEIGHT});
    rect.y += TABS_HEIGHT;
    rect.height -= TABS_HEIGHT;
    ui_region_begin(tab_names[a->tab], rect, (ui_point){UI_PADDING, UI_GAP}, UI_REGION_SCROLLS);
    bool first = true;
    for (size_t i = 0; i < SDL_arraysize(sections) && session_knows_data(a->session); i++) {
        if (sections[i].tab != a->tab || (sections[i].applies && !sections[i].applies(a->session)))
            continue;
        if (!first) widget_rule();
        first = false;
        if (!widget_section(sections[i].title, &a->folded[i])) continue;
        sections[i].show ? sections[i].show(a->session) : sections[i].show_in_window(a);
    }
    ui_region_end();
}
