#include "trial.h"

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_HELD = 1 << 16, MOST_FRAMES = 16 };

static trial_plan plan;
static int report;
static atomic_long calls;
static _Thread_local bool is_in_trial;

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const char *what;
    uintptr_t key;
    void *place;
} ledger[MOST_HELD];
static int held;

void trial_begin(trial_plan new_plan, int new_report)
{
    plan = new_plan;
    report = new_report;
    calls = 0;
    is_in_trial = true;
}

void trial_end(void)
{
    is_in_trial = false;
    for (; held; held--) {
        dprintf(report, "leaked %s\n", ledger[held - 1].what);
        backtrace_symbols_fd(&ledger[held - 1].place, 1, report);
    }
    dprintf(report, "calls %ld\n", (long)calls);
}

int trial_fault(call_kind kind, const char *name)
{
    if (!is_in_trial || kind != plan.kind) return 0;
    long number = ++calls;
    if (number < plan.first || number > plan.last) return 0;
    if (number == plan.first) {
        void *frames[MOST_FRAMES];
        is_in_trial = false;
        dprintf(report, "failed %s\n", name);
        backtrace_symbols_fd(frames, backtrace(frames, MOST_FRAMES), report);
        is_in_trial = true;
    }
    if (kind != CALL_OPENCL) errno = plan.code;
    return plan.code;
}

bool trial_has_thread(void)
{
    return is_in_trial;
}

bool trial_admit_thread(bool takes_part)
{
    bool before = is_in_trial;
    is_in_trial = takes_part;
    return before;
}

void trial_hold(const char *what, uintptr_t key, void *place)
{
    if (!is_in_trial || !key) return;
    pthread_mutex_lock(&ledger_lock);
    if (held == MOST_HELD) abort();
    ledger[held].what = what;
    ledger[held].key = key;
    ledger[held++].place = place;
    pthread_mutex_unlock(&ledger_lock);
}

void trial_release(uintptr_t key)
{
    if (!is_in_trial || !key) return;
    pthread_mutex_lock(&ledger_lock);
    int entry = held - 1;
    while (entry >= 0 && ledger[entry].key != key) entry--;
    if (entry >= 0) ledger[entry] = ledger[--held];
    pthread_mutex_unlock(&ledger_lock);
}

void *trial_hidden_function(_Atomic(void *) *known, const char *name)
{
    if (!*known) {
        bool took_part = trial_admit_thread(false);
        *known = dlsym(RTLD_NEXT, name);
        trial_admit_thread(took_part);
    }
    return *known;
}
