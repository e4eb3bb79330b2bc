/* What the library asks of the machine: cores, memory, time and environment. */
#ifndef SPIM_OS_SYSTEM_H
#define SPIM_OS_SYSTEM_H

#include "base/text.h"

/* The cores that this process may run on. */
int spim_os_cores(void);
/* Bytes that can be taken without swapping or passing the limit of the process or its cgroup. */
uint64_t spim_os_free_memory(void);
/* A clock that never goes back. */
double spim_os_seconds(void);
/* NULL if the variable is unset or empty. */
const char *spim_os_variable(const char *name);
/* Not safe beside threads that read the environment. */
void spim_os_set_variable(const char *name, const char *value);

bool spim_os_has_nvidia_driver(void);

/* Whether files of this size can be written in a folder, or in the one that it would be made in,
 * and code can be run from them. If not, errno says why. */
bool spim_os_folder_takes_code(const char *folder, uint64_t bytes);
/* Makes "NAME-UID" in the folder for temporary files. "" unless it is this user's alone. */
spim_phrase spim_os_private_folder(const char *name);

/* Zeroed memory on huge pages where the system has them: rays cross a new 4 KiB page at nearly
 * every step, and loading would spend most of its time on page faults. NULL on failure. */
void *spim_pages_create(size_t bytes);
void spim_pages_destroy(void *pages, size_t bytes);

#endif
