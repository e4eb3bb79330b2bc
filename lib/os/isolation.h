/* Running a function that may crash, as a foreign decoder does on damaged data, in a copy of this
 * process. Copies are made as threads need them, and kept for the next call. */
#ifndef SPIM_OS_ISOLATION_H
#define SPIM_OS_ISOLATION_H

#include "os/file.h"
#include "os/thread.h"

/* Fills `output`, or returns false. It gets copies of the bytes, and must use nothing else. */
typedef bool spim_isolated_fn(const void *setting, spim_bytes input, spim_bytes output);

typedef struct {
    spim_isolated_fn *function;
    spim_lock lock;
    struct spim_isolated_process *idle;
} spim_isolation;

void spim_isolation_init(spim_isolation *isolation, spim_isolated_fn *function);
/* Ends the copies. No call may be running. */
void spim_isolation_clear(spim_isolation *isolation);

/* *done is false if the function says so, crashes or hangs. Any thread may call this. */
spim_status spim_isolation_run(spim_isolation *isolation, spim_bytes setting, spim_bytes input,
                               spim_bytes output, bool *done, spim_error *err);

#endif
