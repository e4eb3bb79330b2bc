/* The window's side of the worker. No call here waits for work. */
#include <stdio.h>
#include <stdlib.h>

#include "hashes.h"
#include "must.h"
#include "ui/window.h"
#include "worker/state.h"

static const double quiet_seconds = 0.6; /* shorter work shows no progress */

spim_status worker_start(spim_context *ctx, messages *m, worker **out, spim_error *err)
{
    worker *w = *out = must(calloc(1, sizeof *w));
    w->ctx = ctx;
    w->messages = m;
    w->lock = must(SDL_CreateMutex());
    w->changed = must(SDL_CreateCond());
    w->studio = (studio){
        .progress = worker_report, .progress_user = w, .draft_scale = 1, .draft_seconds = 1};
    w->refine_at = INFINITY;
    if (spim_renderer_create(ctx, &w->studio.renderer, err)) return err->status;
    w->thread = SDL_CreateThreadWithStackSize(worker_thread, "render", 8 << 20, w);
    if (w->thread) return SPIM_OK;
    (void)snprintf(err->message, sizeof err->message, "cannot start a thread: %s", SDL_GetError());
    return err->status = SPIM_ERR_MEMORY;
}

static void unlock_and_tell(worker *w)
{
    w->has_work = true;
    SDL_CondSignal(w->changed);
    SDL_UnlockMutex(w->lock);
}

void order_clear(order *o)
{
    for (int i = 0; i < PANE_COUNT; i++) spim_scene_destroy(o->scenes[i]);
    *o = (order){0};
}

void task_destroy(task *t)
{
    spim_scene_destroy(t->scene);
    spim_keyframes_destroy(t->keys);
    free(t->path);
    free(t);
}

void worker_stop(worker *w)
{
    if (!w) return;
    SDL_LockMutex(w->lock);
    w->stopping = true;
    unlock_and_tell(w);
    SDL_WaitThread(w->thread, NULL);
    order_clear(&w->waiting);
    order_clear(&w->order);
    for (int i = 0; i < PANE_COUNT; i++) spim_frame_destroy(w->pictures[i].frame);
    spim_renderer_destroy(w->studio.renderer);
    SDL_DestroyCond(w->changed);
    SDL_DestroyMutex(w->lock);
    free(w);
}

void worker_order(worker *w, order o)
{
    uint64_t voxels = o.scenes[PANE_3D] ? voxels_hash(o.scenes[PANE_3D]) : 0;
    SDL_LockMutex(w->lock);
    order_clear(&w->waiting);
    w->waiting = o;
    w->waiting_voxels = voxels;
    w->has_order = true;
    w->moving = o.moving;
    unlock_and_tell(w);
}

void worker_add_task(worker *w, task *t)
{
    SDL_LockMutex(w->lock);
    task **last = &w->tasks;
    while (*last) last = &(*last)->next;
    *last = t;
    unlock_and_tell(w);
}

void worker_ask(worker *w, question_kind kind, const question *q)
{
    SDL_LockMutex(w->lock);
    w->questions[kind] = *q;
    w->asked[kind] = true;
    unlock_and_tell(w);
}

void worker_rest(worker *w)
{
    SDL_LockMutex(w->lock);
    if (w->moving) SDL_CondSignal(w->changed);
    w->moving = false;
    SDL_UnlockMutex(w->lock);
}

void worker_cancel(worker *w)
{
    SDL_LockMutex(w->lock);
    w->cancelled = true;
    SDL_UnlockMutex(w->lock);
}

bool worker_take_picture(worker *w, int pane, picture *out)
{
    SDL_LockMutex(w->lock);
    bool is_new = w->pictured[pane];
    if (is_new) *out = w->pictures[pane];
    w->pictures[pane].frame = NULL;
    w->pictured[pane] = false;
    SDL_UnlockMutex(w->lock);
    return is_new;
}

bool worker_take_answer(worker *w, question_kind kind, question *out)
{
    SDL_LockMutex(w->lock);
    bool is_new = w->answered[kind];
    if (is_new) *out = w->answers[kind];
    w->answered[kind] = false;
    SDL_UnlockMutex(w->lock);
    return is_new;
}

progress worker_progress(worker *w)
{
    SDL_LockMutex(w->lock);
    progress now = w->progress;
    bool busy = w->has_work && w->activity != AT_QUESTION;
    now.next_change = (w->activity ? w->busy_since : seconds_now()) + quiet_seconds;
    SDL_UnlockMutex(w->lock);
    if (!busy || seconds_now() < now.next_change) now.task[0] = '\0';
    if (!busy) now.next_change = INFINITY;
    return now;
}

bool worker_is_idle(worker *w)
{
    SDL_LockMutex(w->lock);
    bool idle = !w->has_work;
    for (int kind = 0; kind < ASK_KINDS; kind++) idle &= !w->answered[kind];
    SDL_UnlockMutex(w->lock);
    return idle;
}
