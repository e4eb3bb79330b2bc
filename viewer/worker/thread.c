/* The worker's thread: what it does next, and what may interrupt it. It holds the lock except
 * between begin and end. */
#include <stdio.h>

#include "ui/phrase.h"
#include "ui/window.h"
#include "worker/state.h"

/* Seconds. */
static const double pause_before_refining = 0.15, pause_while_loading = 0.15;
static const double slow_picture = 0.7, fine_draft = 0.2;
static const double patience_for_voxels = 0.3, between_reports = 0.1;

/* Loading goes on through moves of the camera, and gives way only to other voxels. */
static bool must_give_way(const worker *w, double now)
{
    if (w->stopping) return !w->outlasts_quit;
    if (w->cancelled) return true;
    if (!w->has_order || w->activity == AT_TASK) return false;
    if (w->activity == AT_QUESTION) return true;
    if (w->studio.casting_since == 0)
        return w->waiting_voxels != w->voxels && now - w->busy_since > patience_for_voxels;
    if (w->waiting.tickets[PANE_3D] == w->order.tickets[PANE_3D]) return false;
    return w->activity == AT_REFINING ||
           (w->activity == AT_PICTURE && now - w->studio.casting_since > 1.3 * w->waiting.seconds);
}

bool worker_report(void *user, const char *what, double fraction)
{
    worker *w = user;
    double now = seconds_now();
    if (w->studio.casting_since == 0 && strcmp(what, "rendering") == 0)
        w->studio.casting_since = now;
    SDL_LockMutex(w->lock);
    (void)snprintf(w->progress.task, sizeof w->progress.task, "%s", what);
    w->progress.fraction = fraction;
    bool goes_on = !must_give_way(w, now), wakes = now > w->last_wake + between_reports;
    if (wakes) w->last_wake = now;
    SDL_UnlockMutex(w->lock);
    if (wakes) window_wake();
    return goes_on;
}

static void begin(worker *w, activity what)
{
    w->activity = what;
    w->cancelled = false;
    w->busy_since = w->last_wake = seconds_now();
    w->progress = (progress){"preparing"};
    SDL_UnlockMutex(w->lock);
}

static void set_activity(worker *w, activity what)
{
    SDL_LockMutex(w->lock);
    w->activity = what;
    SDL_UnlockMutex(w->lock);
}

static void end(worker *w)
{
    SDL_LockMutex(w->lock);
    w->activity = AT_NOTHING;
    w->outlasts_quit = false;
}

/* A picture that gave way to a newer order is no news, and one that the user cancelled is. */
static void publish(worker *w, int pane, picture p)
{
    if (p.error.status == SPIM_ERR_CANCELLED && !w->cancelled) {
        w->done[pane] = 0;
        return;
    }
    p.ticket = w->done[pane] = w->order.tickets[pane];
    spim_frame_destroy(w->pictures[pane].frame);
    w->pictures[pane] = p;
    w->pictured[pane] = true;
}

/* The time for a draft, or 0 for the full picture. Before one that is slow, a finer draft comes. */
static double choose_draft(const worker *w, bool refining)
{
    const spim_scene *scene = w->order.scenes[PANE_3D];
    if (!refining)
        return studio_wants_draft(&w->studio, scene, w->order.seconds) ? w->order.seconds : 0;
    bool was_coarse = w->drafted > 0 && w->drafted < fine_draft / 2;
    return was_coarse && studio_wants_draft(&w->studio, scene, slow_picture) ? fine_draft : 0;
}

static picture make_3d(worker *w, bool refining)
{
    const spim_scene *scene = w->order.scenes[PANE_3D];
    w->drafted = choose_draft(w, refining);
    if (refining)
        set_activity(w, AT_REFINING);
    else if (w->drafted == 0 && studio_change(&w->studio, scene) != CHANGE_COLORS)
        set_activity(w, AT_PICTURE);
    picture p = w->drafted > 0 ? studio_draft(&w->studio, scene, w->drafted)
                               : studio_render(&w->studio, PANE_3D, scene);
    set_activity(w, AT_QUICK);
    double pause = p.draft ? pause_before_refining : pause_while_loading;
    w->refine_at = p.final ? INFINITY : seconds_now() + pause;
    return p;
}

/* The 3D view and then the slices, published together so that the window paints once. */
static void make_pictures(worker *w, bool refining)
{
    const order *o = &w->order;
    picture made[PANE_COUNT] = {0};
    bool wanted[PANE_COUNT], goes_on = true;
    begin(w, AT_QUICK);
    for (int i = 0; i < PANE_COUNT; i++) {
        bool is_stale = w->done[i] != o->tickets[i] || (refining && i == PANE_3D);
        wanted[i] = goes_on && o->scenes[i] && is_stale;
        if (!wanted[i]) continue;
        made[i] = i == PANE_3D ? make_3d(w, refining) : studio_render(&w->studio, i, o->scenes[i]);
        goes_on = made[i].frame || i != PANE_3D;
    }
    if (goes_on) spim_renderer_prefetch(w->studio.renderer, o->ahead, o->ahead_count);
    end(w);
    for (int i = 0; i < PANE_COUNT; i++) {
        if (!wanted[i]) continue;
        publish(w, i, made[i]);
        if (i == PANE_3D || made[i].final) continue;
        w->done[i] = 0; /* better voxels are coming */
        w->refine_at = fmin(w->refine_at, seconds_now() + pause_while_loading);
    }
}

static void take_order(worker *w)
{
    bool resets = w->waiting.reloads != w->order.reloads || !w->waiting.scenes[PANE_3D];
    order_clear(&w->order);
    w->order = w->waiting;
    w->voxels = w->waiting_voxels;
    w->studio.stops_loading = w->order.stops_loading;
    w->waiting = (order){0};
    w->has_order = false;
    for (int i = 0; i < PANE_COUNT; i++)
        if (!w->order.scenes[i]) w->done[i] = 0;
    if (resets) {
        begin(w, AT_QUESTION);
        studio_reset(&w->studio);
        end(w);
        w->refine_at = INFINITY;
    }
    if (w->order.scenes[PANE_3D]) make_pictures(w, false);
}

static void run_task(worker *w)
{
    task *t = w->tasks;
    w->tasks = t->next;
    if (w->stopping && !t->outlasts_quit) {
        task_destroy(t);
        return;
    }
    t->progress = worker_report;
    t->progress_user = w;
    w->outlasts_quit = t->outlasts_quit;
    begin(w, AT_TASK);
    spim_error err;
    spim_status status = t->run(t, w->ctx, w->studio.renderer, &err);
    if (status && status != SPIM_ERR_CANCELLED)
        messages_add(w->messages, MESSAGE_ERROR, err.message);
    else
        messages_add(
            w->messages, MESSAGE_NOTE,
            phrase_of(status ? "Cancelled; %s is not complete" : "Saved %s", t->path).text);
    task_destroy(t);
    studio_forget(&w->studio);
    end(w);
}

/* A question that gave way is asked again. */
static void answer(worker *w, question_kind kind)
{
    question q = w->questions[kind];
    const spim_scene *scene = w->order.scenes[q.pane];
    w->asked[kind] = false;
    begin(w, AT_QUESTION);
    spim_status status = SPIM_ERR_ARGUMENT;
    if (scene && kind == ASK_HISTOGRAM)
        status = studio_count(&w->studio, scene, &q.channel, &q.histogram);
    else if (scene)
        status = studio_pick(&w->studio, q.pane, scene, q.place, &q.pick);
    if (!status && q.pick.found && q.channels)
        status = studio_pick_all(&w->studio, scene, q.pick.point, q.channels, q.each);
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
    else if (w->has_order)
        take_order(w);
    else if (refines)
        make_pictures(w, true);
    else
        return answer_one(w);
    return true;
}

int worker_thread(void *user)
{
    worker *w = user;
    SDL_LockMutex(w->lock);
    while (!w->stopping || w->tasks) {
        w->has_work = true;
        if (work_once(w)) {
            w->has_work = w->has_order || w->tasks || isfinite(w->refine_at);
            for (question_kind kind = 0; kind < ASK_KINDS; kind++) w->has_work |= w->asked[kind];
            window_wake();
            continue;
        }
        w->has_work = isfinite(w->refine_at);
        double wait = fmax(ceil(1e3 * (w->refine_at - seconds_now())), 0);
        SDL_CondWaitTimeout(w->changed, w->lock, isinf(wait) ? SDL_MUTEX_MAXWAIT : (Uint32)wait);
    }
    SDL_UnlockMutex(w->lock);
    return 0;
}
