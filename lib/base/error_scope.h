/* A system error is a failure of the machine, such as a lack of memory or a read error, and says
 * nothing about the input. Code that probes a file shrugs off failures, and would take a system
 * error for a missing tag or a file cut short. So an error scope goes around such code, and fails
 * if there was one. */
#ifndef SPIM_BASE_ERROR_SCOPE_H
#define SPIM_BASE_ERROR_SCOPE_H

#include "spimray/base.h"

typedef struct spim_error_scope {
    struct spim_error_scope *outer;
    spim_error first;
} spim_error_scope;

/* The status of `call`, unless this thread met a system error meanwhile: then that is the error,
 * and the caller must drop whatever the call made. Scopes nest. */
#define SPIM_IN_ERROR_SCOPE(call, err) \
    (spim_error_scope_begin(&(spim_error_scope){0}), spim_error_scope_end(call, err))
void spim_error_scope_begin(spim_error_scope *scope);
spim_status spim_error_scope_end(spim_status status, spim_error *err);

/* Tells this thread's error scopes, if it has any. spim_fail_memory and spim_fail_system do so. */
void spim_error_scope_note(const spim_error *problem);
/* Whether the present scope is bound to fail. */
bool spim_error_scope_has_failed(void);
/* Whether an errno value speaks of the machine, and not of the file. */
bool spim_is_system_error(int code);

#endif
