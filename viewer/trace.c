#include "trace.h"

#include <stdlib.h>

#include "panels/panels.h"
#include "pipeline.h"

void trace_open(trace *t, const window *w)
{
    const char *path = getenv("SPIMRAY_VIEW_TRACE");
    *t = (trace){.file = path && *path ? fopen(path, "ae") : NULL, .window = w};
    if (t->file) t->controls = must(json_object());
}

void trace_close(trace *t)
{
    if (t->file) (void)fclose(t->file);
    json_decref(t->controls);
    json_decref(t->last);
}

void trace_control(void *user, const char *name, ui_rect rect)
{
    trace *t = user;
    rect = window_snap(t->window, rect);
    float scale = t->window->scale;
    json_object_set_new(t->controls, name,
                        json_pack("[iiii]", (int)lroundf(rect.x * scale),
                                  (int)lroundf(rect.y * scale), (int)lroundf(rect.width * scale),
                                  (int)lroundf(rect.height * scale)));
}

static json_t *scene_json(const spim_scene *scene)
{
    char *text = NULL;
    if (scene) spim_scene_to_json(scene, NULL, &text, NULL);
    json_t *json = text ? json_loads(text, 0, NULL) : NULL;
    spim_text_free(text);
    return json;
}

static json_t *message_list(app *a)
{
    messages now = messages_snapshot(&a->messages);
    json_t *list = json_array();
    for (int i = 0; i < now.count; i++) json_array_append_new(list, json_string(now.list[i].text));
    if (pipeline_has_failed(a)) json_array_append_new(list, json_string(a->filters.error.message));
    if (app_awaits_leave(a) && a->request.is_taken_back)
        json_array_append_new(list, json_string(a->request.error.message));
    return list;
}

static json_t *pane_list(const app *a)
{
    json_t *list = json_array();
    for (const pane *p = a->panes; p < a->panes + PANE_COUNT; p++) {
        const spim_frame_info *info = spim_frame_describe(p->shown.frame);
        if (info && p->size[0])
            json_array_append_new(list,
                                  json_pack("{s:I, s:b, s:f, s:f, s:o*}", "count",
                                            (json_int_t)p->count, "final", p->shown.final, "ms",
                                            p->shown.ms, "kernel_ms", info->kernel_ms, "scene",
                                            scene_json(spim_frame_scene(p->shown.frame))));
    }
    return list;
}

void trace_write(trace *t, app *a)
{
    if (!t->file) return;
    bool at_rest =
        panes_are_final(a) && worker_is_idle(a->worker) && !app_in_gesture(a) && !motion_is_on(a);
    json_t *state = must(json_pack(
        "{s:[ii], s:I, s:I, s:b, s:s, s:o*, s:o*, s:o, s:o*, s:o, s:o}", "size",
        a->window.pixels[0], a->window.pixels[1], "marks", (json_int_t)t->marks, "paints",
        (json_int_t)t->paints, "at_rest", at_rest, "task", worker_progress(a->worker).task,
        "pointer", json_string(status_of_pointer(a).text), "status",
        json_string(status_of_picture(a).text), "messages", message_list(a), "scene",
        scene_json(a->doc.scene), "panes", pane_list(a), "controls", json_deep_copy(t->controls)));
    json_object_set_new(state, "clock", json_string(facts_time(&a->facts).text));
    json_object_set_new(state, "unsaved", json_boolean(a->recovery.is_unsaved));
    if (!json_equal(state, t->last)) {
        json_object_set_new(state, "time", json_real(seconds_now()));
        json_dumpf(state, t->file, JSON_COMPACT);
        (void)fputc('\n', t->file);
        (void)fflush(t->file);
        json_object_del(state, "time");
    }
    json_decref(t->last);
    t->last = state;
}
