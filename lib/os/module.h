/* Shared libraries in this process. */
#ifndef SPIM_OS_MODULE_H
#define SPIM_OS_MODULE_H

/* Loads a library for good, by its path or the system's search. NULL if it or the symbol is
 * missing. */
void *spim_module_symbol(const char *library, const char *symbol);
/* Why that has just failed on this thread. */
const char *spim_module_problem(void);
/* The file whose code or static data holds an address, or "". */
const char *spim_module_path(const void *address);

#endif
