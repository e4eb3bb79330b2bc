/* Structs that callers allocate begin with their size, so that they can grow. */
#ifndef SPIM_BASE_ABI_H
#define SPIM_BASE_ABI_H

#include "base/error.h"

/* Copies the caller's struct, which may be NULL, and zeroes the fields that it lacks. Refuses a
 * newer struct that sets a field this library does not know. */
spim_status spim_params_read(void *own, size_t own_size, const void *callers, spim_error *err);

/* Copies as much of a result as the caller's struct has room for. */
spim_status spim_result_write(void *callers, const void *own, size_t own_size, spim_error *err);

#endif
