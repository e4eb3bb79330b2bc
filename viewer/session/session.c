#include "session/session.h"

#include <ctype.h>

#include "session/pipeline.h"

static const double gesture_seconds = 0.3;

static void record(session *s)
{
    history_record(&s->history, &s->doc);
    document drafted = pipeline_drafted(s);
    recovery_note(&s->recovery, drafted.scene ? &drafted : &s->doc);
    document_clear(&drafted);
}

spim_status session_create(spim_context *ctx, document doc, void (*wake)(void *user), void *user,
                           session **out, spim_error *err)
{
    session *s = *out = must(calloc(1, sizeof *s));
    s->doc = doc;
    s->messages = (messages){wake, user, PTHREAD_MUTEX_INITIALIZER};
    recovery_start(&s->recovery, &s->messages);
    recovery_begin(&s->recovery, &s->doc);
    spim_scene *empty;
    spim_scene_create(&empty, NULL);
    s->good = document_of(must(empty));
    record(s);
    s->held_windows = must(json_object());
    s->panes[PANE_3D].size[0] = s->panes[PANE_3D].size[1] = 512;
    s->fps = 10;
    s->movie.fps = 30;
    s->movie.seconds = 6;
    s->screenshot_scale = 1;
    s->saving = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    s->stitching.columns = NAN;
    s->stitching.overlap = 10;
    s->pointed.pane = -1;
    s->hand.handle = -1;
    if (worker_start(ctx, &s->messages, &s->worker, err)) return err->status;
    if (worker_start(ctx, &s->messages, &s->exporter, err)) return err->status;
    worker_give_way_to(s->exporter, s->worker);
    return SPIM_OK;
}

void session_destroy(session *s)
{
    record(s);
    recovery_end(&s->recovery);
    worker_stop(s->exporter);
    worker_stop(s->worker);
    free(s->objects);
    json_decref(s->recent.list);
    for (int i = 0; i < PANE_COUNT; i++) spim_frame_destroy(s->panes[i].shown.frame);
    while (s->histogram_count) free(s->histograms[--s->histogram_count]);
    free(s->histograms);
    document_clear(&s->doc);
    document_clear(&s->good);
    document_clear(&s->consent.doc);
    json_decref(s->filters.draft);
    history_clear(&s->history);
    json_decref(s->held_windows);
    free(s);
}

static void finish_tasks(session *s, worker *w)
{
    for (task *t; (t = worker_take_task(w)); task_destroy(t)) t->finish(s, t);
}

void session_receive(session *s)
{
    s->round_began = seconds_now();
    s->due = messages_expire(&s->messages);
    panes_receive(s);
    questions_exchange(s);
    finish_tasks(s, s->worker);
    finish_tasks(s, s->exporter);
    s->due = fmin(s->due, motion_step(s));
}

void session_send(session *s)
{
    session_checkpoint(s);
    panes_request(s);
}

double session_rest(session *s)
{
    double due = s->due;
    /* The disk may take a while, which a drag would feel. */
    if (!session_in_gesture(s)) due = fmin(due, recovery_step(&s->recovery, seconds_now()));
    for (int i = 0; i < 2; i++) {
        const double progress_shows = worker_progress(i ? s->exporter : s->worker).next_change;
        if (progress_shows > s->round_began) due = fmin(due, progress_shows);
    }
    return s->gesture_ends > s->round_began ? fmin(due, s->gesture_ends) : due;
}

bool session_is_at_rest(const session *s)
{
    for (const pane *p = s->panes; p < s->panes + PANE_COUNT; p++)
        if (p->key && !p->final) return false;
    return panes_are_current(s) && worker_is_idle(s->worker) && worker_is_idle(s->exporter) &&
           !session_in_gesture(s) && !motion_is_on(s);
}

worker *session_worker_at_work(const session *s)
{
    return worker_progress(s->worker).task[0] ? s->worker : s->exporter;
}

bool session_check(session *s, spim_status status, const spim_error *err)
{
    if (status) messages_add(&s->messages, MESSAGE_ERROR, err->message);
    return !status;
}

void session_note(session *s, const char *text)
{
    messages_add(&s->messages, MESSAGE_NOTE, text);
}

static bool is_accepted(session *s, spim_status status, const spim_error *err)
{
    if (status) messages_add(&s->messages, MESSAGE_REFUSAL, err->message);
    return !status;
}

bool session_set(session *s, const char *name, const char *text)
{
    spim_error err;
    return is_accepted(s, spim_scene_set(s->doc.scene, name, text, &err), &err);
}

bool session_set_numbers(session *s, const char *name, const double *numbers, int count)
{
    spim_error err;
    return is_accepted(s, spim_scene_set_numbers(s->doc.scene, name, numbers, (size_t)count, &err),
                       &err);
}

bool names_scene(const char *path)
{
    const char *dot = strrchr(path, '.');
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    if (strcmp(name, "zarr.json") == 0 || strcmp(name, "attributes.json") == 0) return false;
    return dot && (strcasecmp(dot, ".png") == 0 || strcasecmp(dot, ".json") == 0);
}

/* Takes over the document. */
static void replace_document(session *s, document doc)
{
    motion_stop(s);
    record(s);
    pipeline_draft(s, NULL);
    s->consent.wanted = 0;
    s->filters.error.status = SPIM_OK;
    s->time_step = 0;
    document_clear(&s->doc);
    s->doc = doc;
}

void session_begin(session *s, document doc)
{
    replace_document(s, doc);
    recovery_begin(&s->recovery, &s->doc);
}

static bool open_scene(session *s, const char *const *paths, int count)
{
    spim_error err;
    spim_scene *scene;
    bool stored = count == 1 && names_scene(paths[0]);
    spim_status status =
        stored ? spim_scene_load(paths[0], &scene, &err) : spim_scene_create(&scene, &err);
    for (int i = 0; i < count && !stored && !status; i++)
        status = spim_scene_add_path(scene, paths[i], &err);
    if (!session_check(s, status, &err)) {
        spim_scene_destroy(scene);
        return false;
    }
    /* The files may have changed since. */
    if (inputs_hash(scene) == inputs_hash(s->doc.scene)) {
        s->reloads++;
        json_object_clear(s->held_windows);
    }
    session_begin(s, consent_document(scene, stored ? s->leave : LEAVE_FOR_ALL));
    return true;
}

void session_open(session *s, const char *const *paths, int count)
{
    const char **others = must(calloc((size_t)count, sizeof *others));
    int other_count = 0;
    for (int i = 0; i < count; i++)
        if (!spim_annotation_option(paths[i])) others[other_count++] = paths[i];
    messages_dismiss(&s->messages);
    if (!other_count && !spim_scene_input(s->doc.scene, 0))
        messages_add(&s->messages, MESSAGE_ERROR,
                     "points, tracks and traces are drawn in a volume; open that first");
    else if (!other_count || open_scene(s, others, other_count))
        annotations_add(s, paths, count);
    free(others);
}

void session_open_one(session *s, const char *path)
{
    session_open(s, &path, 1);
}

/* A whole drag, a run of the wheel, or a spell of playback is one step. */
void session_checkpoint(session *s)
{
    if (session_in_gesture(s) || (motion_is_on(s) && !s->edited)) return;
    record(s);
    s->edited = false;
}

void session_undo(session *s, int direction)
{
    motion_stop(s);
    record(s);
    history_move(&s->history, direction, &s->doc);
}

void session_restore(session *s, int offer)
{
    spim_error err;
    document doc;
    if (recovery_restore(&s->recovery, offer, &s->good, &doc, &err))
        messages_add(&s->messages, MESSAGE_ERROR,
                     phrase_of("cannot restore the work: %s", err.message).text);
    else
        replace_document(s, doc);
}

bool session_ask_leave(session *s, const spim_error *error, bool is_taken_back)
{
    unsigned wanted = consent_wanted(&s->doc, error);
    if (!wanted) return false;
    s->consent.wanted = wanted;
    s->consent.error = *error;
    s->consent.is_taken_back = is_taken_back;
    document_assign(&s->consent.doc, &s->doc);
    return true;
}

bool session_awaits_leave(const session *s)
{
    if (!s->consent.wanted || s->consent.is_taken_back) return s->consent.wanted;
    return pipeline_has_failed(s) &&
           consent_wanted(&s->doc, &s->filters.error) == s->consent.wanted;
}

void session_answer_leave(session *s, bool allowed)
{
    const unsigned wanted = s->consent.wanted;
    s->consent.wanted = 0;
    if (!allowed) return;
    if (s->consent.is_taken_back) replace_document(s, document_copy(&s->consent.doc));
    consent_give(&s->doc, wanted);
    s->filters.error.status = SPIM_OK;
}

void session_extend_gesture(session *s)
{
    s->gesture_ends = seconds_now() + gesture_seconds;
}

bool session_in_gesture(const session *s)
{
    return s->is_held || seconds_now() < s->gesture_ends;
}

bool session_knows_data(const session *s)
{
    return s->facts.channel_count && s->facts.inputs_key == inputs_hash(s->doc.scene);
}

const char *session_unit(const session *s)
{
    return s->facts.calibrated ? "µm" : "voxels";
}

phrase session_stem(const session *s)
{
    const char *input = spim_scene_input(s->doc.scene, 0);
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", input ? input : "");
    if (strstr(path, "://")) spim_redact(path, sizeof path);
    const char *end = strchr(path, '\0');
    while (end > path && strchr("/:", end[-1])) end--;
    const char *start = end;
    while (start > path && start[-1] != '/') start--;
    phrase stem = phrase_of("%.*s", (int)MIN(end - start, 200), start);
    stem.text[strcspn(stem.text, "*?[")] = '\0'; /* of a glob, the fixed part */
    char *dot = strrchr(stem.text, '.');
    if (dot && isalpha((unsigned char)dot[1])) *dot = '\0';
    dot = strrchr(stem.text, '.');
    if (dot && strcasecmp(dot, ".ome") == 0) *dot = '\0';
    return stem.text[0] && stem.text[0] != '.' ? stem : phrase_of("spimray");
}
