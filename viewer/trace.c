#include "trace.h"

#include "session/pipeline.h"
#include "session/tools.h"

static void note_control(void *user, const char *name, ui_rect rect)
{
    trace *t = user;
    rect = window_snap(t->window, rect);
    float scale = t->window->scale;
    json_object_set_new(t->controls, name,
                        json_pack("[iiii]", (int)lroundf(rect.x * scale),
                                  (int)lroundf(rect.y * scale), (int)lroundf(rect.width * scale),
                                  (int)lroundf(rect.height * scale)));
}

void trace_open(trace *t, const window *w)
{
    const char *path = getenv("SPIMRAY_VIEW_TRACE");
    *t = (trace){.file = path && *path ? fopen(path, "ae") : NULL, .window = w};
    if (!t->file) return;
    t->controls = must(json_object());
    ui_watch(note_control, t);
}

void trace_close(trace *t)
{
    if (t->file) (void)fclose(t->file);
    json_decref(t->controls);
    json_decref(t->last);
}

static json_t *scene_json(const spim_scene *scene)
{
    char *text = NULL;
    if (scene) spim_scene_to_json(scene, NULL, &text, NULL);
    json_t *json = text ? json_loads(text, 0, NULL) : NULL;
    spim_text_free(text);
    return json;
}

static json_t *message_list(session *s)
{
    messages now = messages_snapshot(&s->messages);
    json_t *list = json_array();
    for (int i = 0; i < now.count; i++) json_array_append_new(list, json_string(now.list[i].text));
    if (pipeline_has_failed(s)) json_array_append_new(list, json_string(s->filters.error.message));
    if (session_awaits_leave(s) && s->consent.is_taken_back)
        json_array_append_new(list, json_string(s->consent.error.message));
    return list;
}

static json_t *pane_list(const session *s)
{
    json_t *list = json_array();
    for (const pane *p = s->panes; p < s->panes + PANE_COUNT; p++) {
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

void trace_write(trace *t, session *s)
{
    if (!t->file) return;
    json_t *state = must(json_pack(
        "{s:[ii], s:I, s:I, s:b, s:s, s:o*, s:o*, s:o, s:o*, s:o, s:o}", "size",
        t->window->pixels[0], t->window->pixels[1], "marks", (json_int_t)t->marks, "paints",
        (json_int_t)t->paints, "at_rest", session_is_at_rest(s), "task",
        worker_progress(session_worker_at_work(s)).task, "pointer",
        json_string(status_of_pointer(s).text), "status", json_string(status_of_picture(s).text),
        "messages", message_list(s), "scene", scene_json(s->doc.scene), "panes", pane_list(s),
        "controls", json_deep_copy(t->controls)));
    json_object_set_new(state, "clock", json_string(facts_time(&s->facts).text));
    json_object_set_new(state, "ruler", json_string(ruler_report(s).text));
    json_object_set_new(state, "unsaved", json_boolean(s->recovery.is_unsaved));
    if (!json_equal(state, t->last)) {
        json_object_set_new(
            state, "time",
            json_real((double)SDL_GetPerformanceCounter() / (double)SDL_GetPerformanceFrequency()));
        json_dumpf(state, t->file, JSON_COMPACT);
        (void)fputc('\n', t->file);
        (void)fflush(t->file);
        json_object_del(state, "time");
    }
    json_decref(t->last);
    t->last = state;
}
