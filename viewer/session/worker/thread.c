/* The worker's thread: what it does next, and what may interrupt it. It holds the lock except
 * between begin and end. */
#include <stdio.h>

#include "session/phrase.h"
#include "session/worker/state.h"

/* Seconds. */
static const double pause_before_refining = 0.15, pause_while_loading = 0.15;
static const double slow_picture = 0.7, fine_draft = 0.2;
static const double patience_for_voxels = 0.3, between_reports = 0.1, least_turn = 0.01;

/* Loading goes on through moves of the camera, and gives way only to other voxels. */
static bool must_give_way(const worker *w, double now)
{
    if (w->stopping) return !w->outlasts_quit;
    if (w->cancelled) return true;
    if (!w->has_request || w->activity == AT_TASK) return false;
    if (w->activity == AT_QUESTION) return true;
    if (w->scheduler.casting_since == 0)
        return w->waiting_voxels != w->voxels && now - w->busy_since > patience_for_voxels;
    if (w->waiting.keys[PANE_3D] == w->request.keys[PANE_3D]) return false;
    return w->activity == AT_REFINING ||
           (w->activity == AT_PICTURE &&
            now - w->scheduler.casting_since > 1.3 * w->waiting.seconds);
}

static bool is_drawing(worker *w)
{
    pthread_mutex_lock(&w->lock);
    const bool draws = w->activity ? w->activity != AT_TASK : w->has_request || w->moving;
    pthread_mutex_unlock(&w->lock);
    return draws;
}

/* They share the device's queue, where a picture would wait for as long as a task goes on
 * launching. */
static void let_leader_draw(worker *w, double now)
{
    if (!w->leader || now < w->turn_began + least_turn) return;
    const double latest = now + 3 * (now - w->turn_began);
    while (seconds_now() < latest && !must_give_way(w, now) && is_drawing(w->leader)) {
        pthread_mutex_unlock(&w->lock);
        nanosleep(&(struct timespec){0, 5000000}, NULL);
        pthread_mutex_lock(&w->lock);
    }
    w->turn_began = seconds_now();
}

bool worker_report(void *user, const char *what, double fraction)
{
    worker *w = user;
    double now = seconds_now();
    if (w->scheduler.casting_since == 0 && strcmp(what, "rendering") == 0)
        w->scheduler.casting_since = now;
    pthread_mutex_lock(&w->lock);
    (void)snprintf(w->progress.task, sizeof w->progress.task, "%s", what);
    w->progress.fraction = fraction;
    let_leader_draw(w, now);
    bool goes_on = !must_give_way(w, now), wakes = now > w->last_wake + between_reports;
    if (wakes) w->last_wake = now;
    pthread_mutex_unlock(&w->lock);
    if (wakes) w->messages->wake(w->messages->wake_user);
    return goes_on;
}

static void begin(worker *w, activity what)
{
    w->activity = what;
    w->cancelled = false;
    w->busy_since = w->last_wake = w->turn_began = seconds_now();
    w->progress = (progress){"preparing"};
    pthread_mutex_unlock(&w->lock);
}

static void set_activity(worker *w, activity what)
{
    pthread_mutex_lock(&w->lock);
    w->activity = what;
    pthread_mutex_unlock(&w->lock);
}

static void end(worker *w)
{
    pthread_mutex_lock(&w->lock);
    w->activity = AT_NOTHING;
    w->outlasts_quit = false;
}

/* A picture that gave way to a newer request is no news, and one that the user cancelled is. */
static void publish(worker *w, int pane, picture p)
{
    if (p.error.status == SPIM_ERR_CANCELLED && !w->cancelled) {
        w->done[pane] = 0;
        return;
    }
    p.key = w->done[pane] = w->request.keys[pane];
    spim_frame_destroy(w->pictures[pane].frame);
    w->pictures[pane] = p;
    w->pictured[pane] = true;
}

/* The time for a draft, or 0 for the full picture. Before one that is slow, a finer draft comes. */
static double choose_draft(const worker *w, bool refining)
{
    const spim_scene *scene = w->request.scenes[PANE_3D];
    if (!refining)
        return scheduler_wants_draft(&w->scheduler, scene, w->request.seconds) ? w->request.seconds
                                                                               : 0;
    bool was_coarse = w->drafted > 0 && w->drafted < fine_draft / 2;
    return was_coarse && scheduler_wants_draft(&w->scheduler, scene, slow_picture) ? fine_draft : 0;
}

static picture make_3d(worker *w, bool refining)
{
    const spim_scene *scene = w->request.scenes[PANE_3D];
    w->drafted = choose_draft(w, refining);
    if (refining)
        set_activity(w, AT_REFINING);
    else if (w->drafted == 0 && scheduler_change(&w->scheduler, scene) != CHANGE_COLORS)
        set_activity(w, AT_PICTURE);
    picture p = w->drafted > 0 ? scheduler_draft(&w->scheduler, scene, w->drafted)
                               : scheduler_render(&w->scheduler, PANE_3D, scene);
    set_activity(w, AT_QUICK);
    double pause = p.draft ? pause_before_refining : pause_while_loading;
    w->refine_at = p.final ? INFINITY : seconds_now() + pause;
    return p;
}

/* The 3D view and then the slices, published together so that the front end paints once. */
static void make_pictures(worker *w, bool refining)
{
    const request *r = &w->request;
    picture made[PANE_COUNT] = {0};
    bool wanted[PANE_COUNT], goes_on = true;
    begin(w, AT_QUICK);
    for (int i = 0; i < PANE_COUNT; i++) {
        bool is_stale = w->done[i] != r->keys[i] || (refining && i == PANE_3D);
        wanted[i] = goes_on && r->scenes[i] && is_stale;
        if (!wanted[i]) continue;
        made[i] =
            i == PANE_3D ? make_3d(w, refining) : scheduler_render(&w->scheduler, i, r->scenes[i]);
        goes_on = made[i].frame || i != PANE_3D;
    }
    if (goes_on) spim_renderer_prefetch(w->scheduler.renderer, r->ahead, r->ahead_count);
    end(w);
    for (int i = 0; i < PANE_COUNT; i++) {
        if (!wanted[i]) continue;
        publish(w, i, made[i]);
        if (i == PANE_3D || made[i].final) continue;
        w->done[i] = 0; /* better voxels are coming */
        w->refine_at = fmin(w->refine_at, seconds_now() + pause_while_loading);
    }
}

static void take_request(worker *w)
{
    bool resets = w->waiting.reloads != w->request.reloads || !w->waiting.scenes[PANE_3D];
    request_clear(&w->request);
    w->request = w->waiting;
    w->voxels = w->waiting_voxels;
    w->scheduler.stops_loading = w->request.stops_loading;
    w->waiting = (request){0};
    w->has_request = false;
    for (int i = 0; i < PANE_COUNT; i++)
        if (!w->request.scenes[i]) w->done[i] = 0;
    if (resets) {
        begin(w, AT_QUESTION);
        scheduler_reset(&w->scheduler);
        end(w);
        w->refine_at = INFINITY;
    }
    if (w->request.scenes[PANE_3D]) make_pictures(w, false);
}

static void run_task(worker *w)
{
    task *t = w->tasks;
    w->tasks = t->next;
    if (w->stopping && !t->outlasts_quit) {
        task_destroy(t);
        return;
    }
    t->ctx = w->ctx;
    t->renderer = w->scheduler.renderer;
    t->progress = worker_report;
    t->progress_user = w;
    w->outlasts_quit = t->outlasts_quit;
    begin(w, AT_TASK);
    spim_error err;
    spim_status status = t->run ? t->run(t, &err) : SPIM_OK;
    if (status && status != SPIM_ERR_CANCELLED)
        messages_add(w->messages, MESSAGE_ERROR, err.message);
    else if (t->path)
        messages_add(
            w->messages, MESSAGE_NOTE,
            phrase_of(status ? "Cancelled; %s is not complete" : "Saved %s", t->path).text);
    if (!w->request.scenes[PANE_3D])
        scheduler_reset(&w->scheduler); /* its memory goes back to the view */
    else if (t->path)
        scheduler_forget(&w->scheduler);
    end(w);
    if (t->finish && !status)
        task_append(&w->finished, t);
    else
        task_destroy(t);
}

/* A question that gave way is asked again. */
static void answer(worker *w, question_kind kind)
{
    question q = w->questions[kind];
    const spim_scene *scene = w->request.scenes[q.pane];
    w->asked[kind] = false;
    begin(w, AT_QUESTION);
    spim_status status = SPIM_ERR_ARGUMENT;
    if (scene && kind == ASK_HISTOGRAM)
        status = scheduler_count(&w->scheduler, scene, &q.channel, &q.histogram);
    else if (scene)
        status = scheduler_pick(&w->scheduler, q.pane, scene, q.place, &q.pick);
    if (!status && q.pick.found && q.channels)
        status = scheduler_pick_all(&w->scheduler, scene, q.pick.point, q.channels, q.each);
    end(w);
    if (status) q.histogram.bins = q.pick.found = 0;
    w->asked[kind] |= status == SPIM_ERR_CANCELLED;
    if (status == SPIM_ERR_CANCELLED) return;
    w->answers[kind] = q;
    w->answered[kind] = true;
}

static bool answer_one(worker *w)
{
    for (question_kind kind = 0; kind < ASK_KINDS; kind++) {
        if (!w->asked[kind] || (kind == ASK_HISTOGRAM && w->moving)) continue;
        answer(w, kind);
        return true;
    }
    return false;
}

static bool work_once(worker *w)
{
    bool refines =
        isfinite(w->refine_at) && ((w->drafted > 0 && !w->moving) || seconds_now() >= w->refine_at);
    if (w->tasks)
        run_task(w);
    else if (w->has_request)
        take_request(w);
    else if (refines)
        make_pictures(w, true);
    else
        return answer_one(w);
    return true;
}

void *worker_thread(void *user)
{
    worker *w = user;
    pthread_mutex_lock(&w->lock);
    while (!w->stopping || w->tasks) {
        w->has_work = true;
        if (work_once(w)) {
            w->has_work = w->has_request || w->tasks || isfinite(w->refine_at);
            for (question_kind kind = 0; kind < ASK_KINDS; kind++) w->has_work |= w->asked[kind];
            w->messages->wake(w->messages->wake_user);
            continue;
        }
        w->has_work = isfinite(w->refine_at);
        const double until = w->refine_at;
        if (isinf(until))
            pthread_cond_wait(&w->changed, &w->lock);
        else
            pthread_cond_timedwait(&w->changed, &w->lock,
                                   &(struct timespec){(time_t)until, (long)(1e9 * fmod(until, 1))});
    }
    pthread_mutex_unlock(&w->lock);
    return NULL;
}
