/* Between the document and the worker: which scenes the panes ask for, and what becomes of the
 * pictures and failures that come back. */
#include "session/camera.h"
#include "session/channels.h"
#include "session/pipeline.h"

/* How long a picture may take before a draft stands in for it. */
static const double seconds_moving = 0.03, seconds_still = 0.15;

bool panes_leave_out(const spim_option *option)
{
    return strcmp(option->group, "Figure") == 0 || strcmp(option->name, "bits") == 0;
}

spim_scene *panes_scene(const session *s, const int size[2])
{
    spim_scene *scene = scene_copy(s->doc.scene);
    for (int i = 0; spim_option_at(i); i++)
        if (panes_leave_out(spim_option_at(i)))
            spim_scene_set(scene, spim_option_at(i)->name, NULL, NULL);
    pipeline_fall_back(s, scene);
    if (session_knows_data(s)) channels_hold_windows(s, scene);
    camera_fit(s, scene, size);
    return scene;
}

static uint64_t loading_hash(const session *s)
{
    uint64_t hash = hash_up_to(s->doc.scene, STAGE_VOXELS) + s->reloads;
    for (const char *const *name = WORDS("channels", "labels", "reduce", "mode"); *name; name++)
        hash += option_hash(s->doc.scene, *name);
    return hash;
}

bool panes_await_filters(const session *s)
{
    const spim_frame_info *info = spim_frame_describe(s->facts.frame);
    return session_knows_data(s) && (info->loaded < 1 || info->skips_voxels) &&
           option_is_set(spim_frame_scene(s->facts.frame), "filter");
}

bool panes_await_voxels(const session *s)
{
    return session_knows_data(s) && (s->stopped || spim_frame_describe(s->facts.frame)->loaded < 1);
}

void panes_stop_loading(session *s, bool stop)
{
    s->stopped = stop ? loading_hash(s) : 0;
}

static uint64_t key_of(const session *s, const spim_scene *scene)
{
    /* A scene that failed may do once it has more leave. */
    return scene_hash(scene) + s->reloads + s->stopped +
           ((uint64_t)json_object_size(s->doc.foreign) << 32);
}

static uint64_t key_of_document(const session *s)
{
    spim_scene *scene = panes_scene(s, s->panes[PANE_3D].size);
    const uint64_t key = key_of(s, scene);
    spim_scene_destroy(scene);
    return key;
}

static void plan_ahead(const session *s, request *r)
{
    if (!session_knows_data(s) || !s->time_step || s->stopped) return;
    int64_t time = (int64_t)option_number(s->doc.scene, "time"), times = s->facts.times;
    r->ahead_count = (size_t)MIN(s->playing ? MOST_AHEAD : 1, times - 1);
    for (size_t i = 0; i < r->ahead_count; i++)
        r->ahead[i] = time = (time + s->time_step + times) % times;
}

void panes_request(session *s)
{
    if (s->stopped && s->stopped != loading_hash(s)) s->stopped = 0;
    request r = {.moving = session_in_gesture(s) || s->spinning || s->previewing,
                 .reloads = s->reloads,
                 .stops_loading = s->stopped};
    r.seconds = r.moving ? seconds_moving : seconds_still;
    if (s->playing && !r.moving) r.seconds = fmax(0.8 / s->fps, seconds_moving);
    bool is_new = false, has_input = spim_scene_input(s->doc.scene, 0);
    if (has_input) r.scenes[PANE_3D] = panes_scene(s, s->panes[PANE_3D].size);
    for (int i = 0; i < PANE_COUNT; i++) {
        if (i != PANE_3D && s->panes[i].size[0] && session_knows_data(s)) {
            r.scenes[i] = scene_copy(r.scenes[PANE_3D]);
            slice_scene(s, i, r.scenes[i]);
        }
        r.keys[i] = r.scenes[i] ? key_of(s, r.scenes[i]) : 0;
        is_new |= r.keys[i] != s->panes[i].key;
        s->panes[i].key = r.keys[i];
    }
    plan_ahead(s, &r);
    r.moving |= s->playing;
    if (!r.moving) worker_rest(s->worker);
    if (is_new)
        worker_request(s->worker, r);
    else
        for (int i = 0; i < PANE_COUNT; i++) spim_scene_destroy(r.scenes[i]);
}

/* A change that gives no picture is taken back. A pipeline stays, to be mended. */
static void take_failure(session *s, const spim_error *error)
{
    motion_stop(s);
    const bool stays = pipeline_take_failure(s, error), asks = session_ask_leave(s, error, !stays);
    if (stays) return;
    if (error->status != SPIM_ERR_CANCELLED && !asks)
        messages_add(&s->messages, MESSAGE_ERROR, error->message);
    if (document_equals(&s->doc, &s->good)) return;
    history_forget(&s->history, &s->doc);
    document_assign(&s->doc, &s->good);
}

static void take_picture(session *s, int index, const picture *taken)
{
    pane *p = &s->panes[index];
    p->answered = taken->key;
    p->final = taken->final;
    if (!taken->frame) {
        /* An edit that came after the request is not to blame. */
        bool counts = (taken->key == p->key && taken->key == key_of_document(s)) ||
                      taken->error.status == SPIM_ERR_CANCELLED;
        if (index == PANE_3D && counts) take_failure(s, &taken->error);
        return;
    }
    spim_frame *before = p->shown.frame;
    const spim_frame_info *info = spim_frame_describe(taken->frame);
    /* A picture that took no rays keeps the time of the one that did. */
    double ms = info->kernel_ms > 0 || !before ? taken->ms : p->shown.ms;
    p->shown = *taken;
    p->shown.ms = ms;
    p->count++;
    if (index == PANE_3D) {
        const uint64_t inputs_before = s->facts.inputs_key;
        const double size_before = bounds_diagonal(s->facts.whole);
        s->facts = facts_of(taken->frame);
        s->cursor_is_set &= s->facts.inputs_key == inputs_before;
        if (s->facts.inputs_key != inputs_before || bounds_diagonal(s->facts.whole) != size_before)
            s->ruler.count = 0;
    }
    spim_frame_destroy(before);
}

bool panes_show_document(const session *s)
{
    return session_knows_data(s) && key_of_document(s) == s->panes[PANE_3D].shown.key;
}

/* What a scene has stored for another file yields to the file's own, and the picture tells which.
 * That is no edit, so the document is made to have been so all along. */
static void settle_options(session *s)
{
    const spim_scene *shown = spim_frame_scene(s->facts.frame);
    for (const char *const *name = WORDS("voxel-size", "time-interval", "raw", "channels"); *name;
         name++) {
        const uint64_t stored = option_hash(s->doc.scene, *name);
        if (stored == option_hash(shown, *name)) continue;
        option_copy(shown, s->doc.scene, *name);
        recovery_settle(&s->recovery, &s->doc, *name);
        for (document *past = s->history.states; past < s->history.states + s->history.count;
             past++)
            if (past->sitting == s->doc.sitting && option_hash(past->scene, *name) == stored)
                option_copy(shown, past->scene, *name);
    }
}

void panes_receive(session *s)
{
    picture taken;
    for (int i = 0; i < PANE_COUNT; i++)
        if (worker_take_picture(s->worker, i, &taken)) take_picture(s, i, &taken);
    if (!spim_scene_input(s->doc.scene, 0) || panes_show_document(s)) {
        if (session_knows_data(s)) settle_options(s);
        if (!document_equals(&s->doc, &s->good)) document_assign(&s->good, &s->doc);
        if (session_knows_data(s) && s->panes[PANE_3D].shown.final && !s->stopped) {
            if (pipeline_show_signal(s)) return;
            channels_note_windows(s, s->facts.frame);
            pipeline_check_windows(s);
        }
    }
}

bool panes_are_current(const session *s)
{
    for (const pane *p = s->panes; p < s->panes + PANE_COUNT; p++)
        if (p->key && p->answered != p->key) return false;
    return true;
}

/* A picture from before a resize keeps its shape. */
pane_place pane_cover(const pane *p)
{
    const spim_frame_info *info = spim_frame_describe(p->shown.frame);
    const double across = (double)p->size[0] / info->width,
                 down = (double)p->size[1] / info->height;
    const pane_place cover = {fmin(down / across, 1), fmin(across / down, 1)};
    const bool fills = (1 - cover.across) * info->width < 2 && (1 - cover.down) * info->height < 2;
    return fills ? (pane_place){1, 1} : cover;
}

bool pane_project(const pane *p, world_point point, pane_place *place)
{
    const spim_frame_info *info = spim_frame_describe(p->shown.frame);
    const pane_place cover = pane_cover(p);
    double at[3];
    if (!spim_frame_project(p->shown.frame, point.at, at)) return false;
    *place = (pane_place){0.5 + cover.across * (at[0] / info->width - 0.5),
                          0.5 + cover.down * (at[1] / info->height - 0.5)};
    return true;
}

world_point pane_unproject(const pane *p, pane_place place)
{
    const pane_place cover = pane_cover(p);
    return frame_point(p->shown.frame, 0.5 + (place.across - 0.5) / cover.across,
                       0.5 + (place.down - 0.5) / cover.down, 0);
}
