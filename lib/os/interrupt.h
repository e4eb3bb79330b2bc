/* The caller's way to stop work that reports no progress. */
#ifndef SPIM_OS_INTERRUPT_H
#define SPIM_OS_INTERRUPT_H

#include "base/error.h"

typedef struct {
    bool (*asked)(void *user); /* may be NULL; any thread may call it */
    void *user;
} spim_interrupt;

/* Both fail with SPIM_ERR_CANCELLED when the caller asks to stop. */
spim_status spim_interrupt_check(spim_interrupt interrupt, spim_error *err);
spim_status spim_interrupt_wait(spim_interrupt interrupt, double seconds, spim_error *err);

#endif
