#include "os/background.h"

#include <math.h>

void spim_background_init(spim_background *background)
{
    *background = (spim_background){0};
    spim_lock_init(&background->lock);
    pthread_cond_init(&background->finished, NULL);
}

void spim_background_destroy(spim_background *background)
{
    if (background->joinable) pthread_join(background->thread, NULL);
    pthread_cond_destroy(&background->finished);
    spim_lock_destroy(&background->lock);
}

static bool note_progress(void *user, const char *task, double fraction)
{
    (void)task;
    spim_chore *chore = user;
    chore->fraction = fraction;
    return !chore->cancelled;
}

static void *work(void *user)
{
    spim_background *background = user;
    spim_lock_take(&background->lock);
    for (spim_chore *chore; (chore = background->queue);) {
        background->queue = chore->next;
        chore->state = SPIM_CHORE_RUNNING;
        background->runs_a_chore = true;
        spim_lock_give(&background->lock);
        chore->outcome.status =
            chore->run(chore->user, spim_progress_begin(note_progress, chore, ""), &chore->outcome);
        spim_lock_take(&background->lock);
        chore->state = SPIM_CHORE_DONE;
        background->runs_a_chore = false;
        pthread_cond_broadcast(&background->finished);
    }
    background->working = false;
    spim_lock_give(&background->lock);
    return NULL;
}

/* If no thread can be started, the chore stays queued until it is waited for. */
void spim_background_add(spim_background *background, spim_chore *chore)
{
    *chore = (spim_chore){chore->run, chore->user, .state = SPIM_CHORE_QUEUED};
    spim_lock_take(&background->lock);
    spim_chore **end = &background->queue;
    while (*end) end = &(*end)->next;
    *end = chore;
    if (!background->working) {
        if (background->joinable) pthread_join(background->thread, NULL);
        background->working = !pthread_create(&background->thread, NULL, work, background);
        background->joinable = background->working;
    }
    spim_lock_give(&background->lock);
}

double spim_background_fraction(spim_background *background, const spim_chore *chore)
{
    spim_lock_take(&background->lock);
    bool ended = chore->state == SPIM_CHORE_DONE || !background->working;
    spim_lock_give(&background->lock);
    return ended ? 1 : fmin(chore->fraction, 0.999);
}

bool spim_background_is_busy(spim_background *background)
{
    spim_lock_take(&background->lock);
    bool busy = background->runs_a_chore || (background->working && background->queue);
    spim_lock_give(&background->lock);
    return busy;
}

/* Whether the chore was still in the queue. */
static bool withdraw(spim_background *background, spim_chore *chore)
{
    spim_lock_take(&background->lock);
    bool queued = chore->state == SPIM_CHORE_QUEUED;
    for (spim_chore **link = &background->queue; queued && *link; link = &(*link)->next) {
        if (*link != chore) continue;
        *link = chore->next;
        chore->state = SPIM_CHORE_DONE;
        break;
    }
    spim_lock_give(&background->lock);
    return queued;
}

static bool ends_soon(spim_background *background, const spim_chore *chore)
{
    spim_lock_take(&background->lock);
    if (chore->state == SPIM_CHORE_RUNNING) spim_lock_nap(&background->lock, &background->finished);
    bool ended = chore->state != SPIM_CHORE_RUNNING;
    spim_lock_give(&background->lock);
    return ended;
}

spim_status spim_background_wait(spim_background *background, spim_chore *chore,
                                 spim_progress progress, spim_error *err)
{
    if (withdraw(background, chore))
        chore->outcome.status = chore->run(chore->user, progress, &chore->outcome);
    while (!ends_soon(background, chore))
        SPIM_TRY(spim_progress_report(progress, chore->fraction, err));
    if (err && chore->outcome.status) *err = chore->outcome;
    return chore->outcome.status;
}

void spim_background_cancel(spim_background *background, spim_chore *chore)
{
    chore->cancelled = true;
    withdraw(background, chore);
    while (!ends_soon(background, chore)) continue;
}
