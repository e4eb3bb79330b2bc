/* The session's side of the worker. No call here waits for work. */
#include <stdio.h>
#include <stdlib.h>

#include "session/hashes.h"
#include "session/must.h"
#include "session/worker/state.h"

static const double quiet_seconds = 0.6; /* shorter work shows no progress */

spim_status worker_start(spim_context *ctx, messages *m, worker **out, spim_error *err)
{
    worker *w = *out = must(calloc(1, sizeof *w));
    w->ctx = ctx;
    w->messages = m;
    pthread_mutex_init(&w->lock, NULL);
    pthread_condattr_t by_our_clock;
    pthread_condattr_init(&by_our_clock);
    pthread_condattr_setclock(&by_our_clock, CLOCK_MONOTONIC);
    pthread_cond_init(&w->changed, &by_our_clock);
    pthread_condattr_destroy(&by_our_clock);
    w->scheduler = (scheduler){
        .progress = worker_report, .progress_user = w, .draft_scale = 1, .draft_seconds = 1};
    w->refine_at = INFINITY;
    if (spim_renderer_create(ctx, &w->scheduler.renderer, err)) return err->status;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 << 20);
    const int problem = pthread_create(&w->thread, &attributes, worker_thread, w);
    pthread_attr_destroy(&attributes);
    w->has_thread = !problem;
    if (!problem) return SPIM_OK;
    (void)snprintf(err->message, sizeof err->message, "cannot start a thread: %s",
                   strerror(problem));
    return err->status = SPIM_ERR_MEMORY;
}

static void unlock_and_tell(worker *w)
{
    w->has_work = true;
    pthread_cond_signal(&w->changed);
    pthread_mutex_unlock(&w->lock);
}

void request_clear(request *r)
{
    for (int i = 0; i < PANE_COUNT; i++) spim_scene_destroy(r->scenes[i]);
    *r = (request){0};
}

void task_destroy(task *t)
{
    spim_scene_destroy(t->scene);
    spim_keyframes_destroy(t->keys);
    free(t->path);
    free(t->data);
    free(t);
}

void task_append(task **list, task *t)
{
    while (*list) list = &(*list)->next;
    *list = t;
    t->next = NULL;
}

void worker_stop(worker *w)
{
    if (!w) return;
    pthread_mutex_lock(&w->lock);
    w->stopping = true;
    unlock_and_tell(w);
    if (w->has_thread) pthread_join(w->thread, NULL);
    request_clear(&w->waiting);
    request_clear(&w->request);
    for (task *t; (t = worker_take_task(w));) task_destroy(t);
    for (int i = 0; i < PANE_COUNT; i++) spim_frame_destroy(w->pictures[i].frame);
    spim_renderer_destroy(w->scheduler.renderer);
    pthread_cond_destroy(&w->changed);
    pthread_mutex_destroy(&w->lock);
    free(w);
}

void worker_give_way_to(worker *w, worker *other)
{
    pthread_mutex_lock(&w->lock);
    w->leader = other;
    pthread_mutex_unlock(&w->lock);
}

void worker_request(worker *w, request r)
{
    uint64_t voxels = r.scenes[PANE_3D] ? hash_up_to(r.scenes[PANE_3D], STAGE_VOXELS) : 0;
    pthread_mutex_lock(&w->lock);
    request_clear(&w->waiting);
    w->waiting = r;
    w->waiting_voxels = voxels;
    w->has_request = true;
    w->moving = r.moving;
    unlock_and_tell(w);
}

void worker_add_task(worker *w, const char *path, task t)
{
    t.path = path ? must(strdup(path)) : NULL;
    pthread_mutex_lock(&w->lock);
    task_append(&w->tasks, memcpy(must(malloc(sizeof t)), &t, sizeof t));
    unlock_and_tell(w);
}

void worker_ask(worker *w, question_kind kind, const question *q)
{
    pthread_mutex_lock(&w->lock);
    w->questions[kind] = *q;
    w->asked[kind] = true;
    unlock_and_tell(w);
}

void worker_rest(worker *w)
{
    pthread_mutex_lock(&w->lock);
    if (w->moving) pthread_cond_signal(&w->changed);
    w->moving = false;
    pthread_mutex_unlock(&w->lock);
}

void worker_cancel(worker *w)
{
    pthread_mutex_lock(&w->lock);
    w->cancelled = true;
    pthread_mutex_unlock(&w->lock);
}

bool worker_take_picture(worker *w, int pane, picture *out)
{
    pthread_mutex_lock(&w->lock);
    bool is_new = w->pictured[pane];
    if (is_new) *out = w->pictures[pane];
    w->pictures[pane].frame = NULL;
    w->pictured[pane] = false;
    pthread_mutex_unlock(&w->lock);
    return is_new;
}

bool worker_take_answer(worker *w, question_kind kind, question *out)
{
    pthread_mutex_lock(&w->lock);
    bool is_new = w->answered[kind];
    if (is_new) *out = w->answers[kind];
    w->answered[kind] = false;
    pthread_mutex_unlock(&w->lock);
    return is_new;
}

task *worker_take_task(worker *w)
{
    pthread_mutex_lock(&w->lock);
    task *t = w->finished;
    if (t) w->finished = t->next;
    pthread_mutex_unlock(&w->lock);
    return t;
}

progress worker_progress(worker *w)
{
    pthread_mutex_lock(&w->lock);
    progress now = w->progress;
    bool busy = w->has_work && w->activity != AT_QUESTION;
    now.next_change = (w->activity ? w->busy_since : seconds_now()) + quiet_seconds;
    pthread_mutex_unlock(&w->lock);
    if (!busy || seconds_now() < now.next_change) now.task[0] = '\0';
    if (!busy) now.next_change = INFINITY;
    return now;
}

bool worker_is_idle(worker *w)
{
    pthread_mutex_lock(&w->lock);
    bool idle = !w->has_work && !w->finished;
    for (int kind = 0; kind < ASK_KINDS; kind++) idle &= !w->answered[kind];
    pthread_mutex_unlock(&w->lock);
    return idle;
}

bool worker_is_calling(const worker *w)
{
    return pthread_equal(w->thread, pthread_self());
}
