/* The status line. */
#include <inttypes.h>

#include "panels/panels.h"
#include "pipeline.h"

#define DOT "  ·  "

static void add(phrase *line, phrase part)
{
    *line = phrase_of("%s%s%s", line->text, line->text[0] ? DOT : "", part.text);
}

phrase status_of_pointer(const app *a)
{
    const facts *f = &a->facts;
    const spim_pick *pick = &a->pointed.pick;
    if (!app_knows_data(a)) return (phrase){0};
    const spim_frame_channel_info *channel = facts_channel(f, (int)pick->channel);
    if (a->pointed.pane < 0 || !pick->found || !channel)
        return phrase_of("%" PRId64 " × %" PRId64 " × %" PRId64 " voxels" DOT "%s", f->shape[0],
                         f->shape[1], f->shape[2], spim_dtype_name(facts_channel(f, 0)->dtype));
    phrase line =
        phrase_of("x %s  y %s  z %s %s" DOT "[%" PRId64 ", %" PRId64 ", %" PRId64 "]",
                  facts_length(f, 0, pick->point[0]).text, facts_length(f, 1, pick->point[1]).text,
                  facts_length(f, 2, pick->point[2]).text, app_unit(a), pick->voxel[0],
                  pick->voxel[1], pick->voxel[2]);
    for (int number = 0; number < f->channel_count; number++) {
        const spim_pick *own = pick->channel == number ? pick : NULL;
        for (const spim_pick *each = a->pointed.each; each < a->pointed.each + MOST_PICKED && !own;
             each++)
            if (each->found && each->channel == number) own = each;
        if (own)
            add(&line, phrase_of("%.40s: %.*g", facts_channel(f, number)->name,
                                 own->value == floor(own->value) ? 10 : 6, own->value));
    }
    return line;
}

phrase status_of_picture(const app *a)
{
    const pane *p = &a->panes[PANE_3D];
    phrase line = {0};
    if (!app_knows_data(a)) return line;
    const spim_frame_info *info = spim_frame_describe(p->shown.frame);
    const int64_t *by = info->reduction;
    if (pipeline_has_failed(a)) add(&line, phrase_of("the pipeline failed"));
    if (a->stopped)
        add(&line, phrase_of("loading stopped"));
    else if (info->loaded < 1)
        add(&line, phrase_of("loading %.0f%%", floor(100 * info->loaded)));
    if (by[0] * by[1] * by[2] > 1 || info->level)
        add(&line, phrase_of("%s at %s%s", info->skips_voxels ? "preview" : "voxels",
                             facts_reduction(by).text,
                             info->level ? phrase_of(", pyramid level %d", info->level).text : ""));
    if (p->shown.draft) add(&line, phrase_of("draft at %.0f%%", 100.0 * info->height / p->size[1]));
    return line;
}

/* Draws up to *right, and moves that left. */
static void draw_from_right(float *right, float y, ui_color color, const char *text)
{
    if (!*text) return;
    *right -= ui_text_size(text).x;
    ui_draw_text((ui_point){*right, y}, color, text);
    *right -= 20;
}

static void show_loading_switch(app *a, float *right, float y)
{
    const float width = 72;
    ui_move_to((ui_point){*right - width, y});
    *right -= width + UI_PADDING;
    if (a->stopped ? widget_button("Resume##Resume loading", width, false, "Load the finer voxels")
                   : widget_button("Cancel##Cancel loading", width, false,
                                   "Keep to the voxels that have loaded (Esc)"))
        panes_stop_loading(a, !a->stopped);
}

void status_show(app *a, ui_rect rect)
{
    ui_region_begin("Status", rect, (ui_point){0}, UI_REGION_FIXED);
    ui_draw_box((ui_rect){rect.x, rect.y, rect.width, 1}, UI_FIELD, 0);
    float y = rect.y + 7, left = rect.x + UI_PADDING, right = rect.x + rect.width - UI_PADDING;
    phrase pointer = status_of_pointer(a), caveats = status_of_picture(a);
    if (app_knows_data(a)) {
        const picture *shown = &a->panes[PANE_3D].shown;
        const char *device = spim_frame_describe(shown->frame)->device;
        float room = right - left - ui_text_size(caveats.text).x - 640, before = right;
        draw_from_right(&right, y, UI_DIM, phrase_of("%.0f ms", ceil(shown->ms)).text);
        right = fminf(right, before - 66);
        if (room > 60)
            draw_from_right(&right, y, UI_DIM, phrase_fitted(device, fminf(room, 340)).text);
    }
    if (panes_await_voxels(a)) show_loading_switch(a, &right, rect.y + 3);
    draw_from_right(&right, y, UI_WARNING, caveats.text);
    ui_draw_text((ui_point){left, y},
                 a->pointed.pane >= 0 && a->pointed.pick.found ? UI_TEXT : UI_DIM,
                 phrase_fitted(pointer.text, right - left).text);
    ui_region_end();
}
