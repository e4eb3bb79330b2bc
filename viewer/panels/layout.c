/* Where the parts of the window go. */
#include "panels/panels.h"
#include "session/objects.h"
#include "session/pipeline.h"

enum { TOOLBAR_HEIGHT = 40, STATUS_HEIGHT = 28, TIMELINE_HEIGHT = 38, SIDEBAR_WIDTH = 332 };
enum { NARROWEST_BESIDE_SLICES = 520 };

typedef enum { TOP, BOTTOM, LEFT, RIGHT } side;

static ui_rect cut(ui_rect *rest, side where, float size)
{
    ui_rect part = *rest;
    bool across = where == LEFT || where == RIGHT;
    *(across ? &part.width : &part.height) = size;
    *(across ? &rest->width : &rest->height) -= size;
    if (where == TOP) rest->y += size;
    if (where == LEFT) rest->x += size;
    if (where == BOTTOM) part.y += rest->height;
    if (where == RIGHT) part.x += rest->width;
    return part;
}

static void show_volume(app *a, ui_rect *rest)
{
    session *s = a->session;
    bool has_slices = !a->slices_hidden && s->facts.shape[2] != 1 && !slice_filling(s);
    s->shows_handles = !a->panels_hidden && a->tab == TAB_GEOMETRY;
    if (!a->panels_hidden) {
        sidebar_show(a, cut(rest, LEFT, SIDEBAR_WIDTH));
        if (objects_of(s)) objects_show(s, cut(rest, BOTTOM, roundf(rest->height * 0.3f)));
        if (s->facts.times > 1) timeline_show(s, cut(rest, BOTTOM, TIMELINE_HEIGHT));
        if (has_slices && rest->width >= NARROWEST_BESIDE_SLICES)
            slices_show(a, cut(rest, RIGHT, roundf(rest->width * 0.26f)));
    }
    picture_show(a, *rest);
}

void layout_show(app *a)
{
    session *s = a->session;
    if (a->filters.failures != s->filters.failures) a->tab = TAB_FILTERS;
    a->filters.failures = s->filters.failures;
    ui_rect rest = {0, 0, a->window.points.x, a->window.points.y};
    s->pointed.pane = -1;
    a->filters.is_drafting = false;
    for (int i = PANE_3D + 1; i < PANE_COUNT; i++) s->panes[i].size[0] = s->panes[i].size[1] = 0;
    ui_rect status = {0};
    if (!a->panels_hidden) {
        toolbar_show(a, cut(&rest, TOP, TOOLBAR_HEIGHT));
        status = cut(&rest, BOTTOM, STATUS_HEIGHT);
    }
    if (spim_scene_input(s->doc.scene, 0))
        show_volume(a, &rest);
    else
        welcome_show(a, rest);
    if (!a->panels_hidden) status_show(s, status);
    if (!a->filters.is_drafting) pipeline_draft(s, NULL);
    if (!a->panels_hidden && !s->tool) offers_show(s, rest); /* they share a place */
    if (!a->panels_hidden) tool_box_show(a, rest);
    consent_box_show(s, rest);
    progress_show(s, rest);
    message_box_show(s, rest);
    if (a->help_shown) help_show(a);

    ui_region_begin("Dialogs", (ui_rect){-2, -2, 1, 1}, (ui_point){0}, UI_REGION_FIXED);
    const char *path = chooser_show(&a->chooser, a->window.points);
    s->may_replace = a->chooser.replaces;
    if (path) a->on_chosen(s, path);
    ui_region_end();
    s->wants_histograms = !a->panels_hidden && a->tab == TAB_DISPLAY;
}
