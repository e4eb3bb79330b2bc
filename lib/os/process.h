/* Another program, started without a shell and fed through its standard input. */
#ifndef SPIM_OS_PROCESS_H
#define SPIM_OS_PROCESS_H

#include "base/log.h"

typedef struct spim_process spim_process;

/* Whether a name, or a path with a separator, leads to a program. */
bool spim_program_exists(const char *name);

/* `words` ends with NULL. The terminal's Ctrl-C does not reach the program. */
spim_status spim_process_start(const char *const *words, spim_process **out, spim_error *err);
/* Fails once the program has stopped reading. It raises no signal. One thread may feed while
 * another stops the program. */
spim_status spim_process_feed(spim_process *process, const void *data, size_t bytes,
                              spim_error *err);

/* Ends the input and waits, reporting `progress` at its start. *exit_status is 128 plus the number
 * of a signal that ended the program. */
spim_status spim_process_wait(spim_process *process, spim_progress progress, int *exit_status,
                              spim_error *err);
/* The start of what the program printed. */
void spim_process_printed(const spim_process *process, char *text, size_t size);

/* These kill a program that still runs. */
void spim_process_stop(spim_process *process);
void spim_process_destroy(spim_process *process);

#endif
