/* Messages and progress on their way to the caller's callbacks. */
#ifndef SPIM_BASE_LOG_H
#define SPIM_BASE_LOG_H

#include "base/error.h"

typedef struct {
    spim_log_fn callback;
    void *user;
    /* With `once`, a note or warning that was given lately is not repeated for each frame. Such a
     * logger serves one thread. */
    bool once;
    uint64_t recent[32];
    unsigned given;
} spim_logger;

void spim_log(spim_logger *logger, spim_log_level level, const char *format, ...) SPIM_PRINTF(3);

/* A stretch of one task. */
typedef struct {
    spim_progress_fn callback;
    void *user;
    const char *task;
    double from, to;
} spim_progress;

spim_progress spim_progress_begin(spim_progress_fn callback, void *user, const char *task);
/* The index-th of `count` equal shares. */
spim_progress spim_progress_share(spim_progress whole, int64_t index, int64_t count);
/* Fails with SPIM_ERR_CANCELLED when the caller asks to stop. */
spim_status spim_progress_report(spim_progress progress, double fraction, spim_error *err);

#endif
