/* What the library asks of the machine: cores, memory, time and environment. */
#ifndef SPIM_BASE_OS_H
#define SPIM_BASE_OS_H

#include "base/text.h"

/* The cores that this process may run on. */
int spim_os_cores(void);
/* Bytes that can be taken without swapping or passing the limit of the process or its cgroup. */
uint64_t spim_os_free_memory(void);
/* A clock that never goes back. */
double spim_os_seconds(void);
/* NULL if the variable is unset or empty. */
const char *spim_os_variable(const char *name);
bool spim_os_has_nvidia_driver(void);

/* Zeroed memory on huge pages where the system has them: rays cross a new 4 KiB page at nearly
 * every step, and loading would spend most of its time on page faults. NULL on failure. */
void *spim_pages_create(size_t bytes);
void spim_pages_destroy(void *pages, size_t bytes);

#endif
