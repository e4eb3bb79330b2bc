#include "os/driver_guard.h"

#include <pthread.h>

#include "base/text.h"
#include "spimray/context.h"

/* Drivers and signal handlers belong to the process, so these do too. */
static pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
static char crash_cause[512];

const char *spim_crash_cause(void)
{
    return *crash_cause ? crash_cause : NULL;
}

void spim_driver_enter(spim_driver_guard *guard, const char *advice)
{
    pthread_mutex_lock(&driver_lock);
    spim_format(crash_cause, sizeof crash_cause, "the OpenCL driver crashed%s", advice);
    for (int number = 1; number < SPIM_COUNT(guard->actions); number++)
        sigaction(number, NULL, &guard->actions[number]);
}

void spim_driver_leave(const spim_driver_guard *guard)
{
    for (int number = 1; number < SPIM_COUNT(guard->actions); number++) {
        struct sigaction now;
        if (number != SIGFPE && sigaction(number, NULL, &now) == 0 &&
            now.sa_handler != guard->actions[number].sa_handler)
            sigaction(number, &guard->actions[number], NULL);
    }
    *crash_cause = '\0';
    pthread_mutex_unlock(&driver_lock);
}
