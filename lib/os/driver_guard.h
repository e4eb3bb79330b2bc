/* A guard around the calls in which an OpenCL driver starts up or compiles. It lets one thread in
 * at a time, as PoCL reports no devices to a thread that arrives while it starts. It also puts back
 * the caller's signal handlers, which PoCL's compiler replaces; SIGFPE aside, which PoCL needs for
 * integer division in kernels. */
#ifndef SPIM_OS_DRIVER_GUARD_H
#define SPIM_OS_DRIVER_GUARD_H

#include <signal.h>

typedef struct {
    struct sigaction actions[32];
} spim_driver_guard;

/* `advice` ends the text of spim_crash_cause meanwhile. */
void spim_driver_enter(spim_driver_guard *guard, const char *advice);
void spim_driver_leave(const spim_driver_guard *guard);

#endif
