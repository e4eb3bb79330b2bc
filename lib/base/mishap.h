/* A mishap is a failure of the machine, such as a lack of memory or a read error, and says nothing
 * about the input. Code that probes a file shrugs off failures, and would take a mishap for a
 * missing tag or a file cut short. So a watch goes around such code, and fails if there was one. */
#ifndef SPIM_BASE_MISHAP_H
#define SPIM_BASE_MISHAP_H

#include "spimray/base.h"

typedef struct spim_watch {
    struct spim_watch *outer;
    spim_error first;
} spim_watch;

/* The status of `call`, unless this thread met a mishap meanwhile: then that is the error, and the
 * caller must drop whatever the call made. Watches nest. */
#define SPIM_WATCHED(call, err) (spim_watch_begin(&(spim_watch){0}), spim_watch_end(call, err))
void spim_watch_begin(spim_watch *watch);
spim_status spim_watch_end(spim_status status, spim_error *err);

/* Tells this thread's watches, if it has any. spim_fail_memory and spim_fail_system do so. */
void spim_mishap_note(const spim_error *mishap);
/* Whether the present watch is bound to fail. */
bool spim_mishap_is_pending(void);
/* Whether an errno value speaks of the machine, and not of the file. */
bool spim_is_mishap(int code);

#endif
