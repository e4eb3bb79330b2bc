/* Errors as values. */
#ifndef SPIM_BASE_ERROR_H
#define SPIM_BASE_ERROR_H

#include "base/common.h"
#include "spimray/base.h"

/* Fills err, which may be NULL. Control characters become spaces, so a message is one line. */
void spim_error_set(spim_error *err, spim_status status, const char *format, ...) SPIM_PRINTF(3);

/* Puts "context: " before the message that err holds, and replaces its status. */
void spim_error_wrap(spim_error *err, spim_status status, const char *format, ...) SPIM_PRINTF(3);

/* "out of memory for WHAT", and "cannot VERB 'PATH': " with errno's text. See also error_scope.h.
 */
void spim_error_set_memory(spim_error *err, const char *what);
void spim_error_set_system(spim_error *err, const char *verb, const char *path);

/* These yield the status, in a way that static analysis can see. */
#define spim_fail(err, status, ...) \
    (spim_error_set(err, status, __VA_ARGS__), (spim_status)(status))
#define spim_fail_within(err, status, ...) \
    (spim_error_wrap(err, status, __VA_ARGS__), (spim_status)(status))
#define spim_fail_memory(err, what) (spim_error_set_memory(err, what), (spim_status)SPIM_ERR_MEMORY)
#define spim_fail_system(err, verb, path) \
    (spim_error_set_system(err, verb, path), (spim_status)SPIM_ERR_IO)

/* Refuses a NULL argument of a public function. */
#define SPIM_REQUIRE(pointer, err)                                                            \
    do {                                                                                      \
        if (!(pointer))                                                                       \
            return spim_fail(err, SPIM_ERR_ARGUMENT, "%s: '%s' is NULL", __func__, #pointer); \
    } while (0)

/* Returns a failure to the caller. Only for functions that have nothing to clean up. */
#define SPIM_TRY(call)              \
    do {                            \
        spim_status tried = (call); \
        if (tried) return tried;    \
    } while (0)

#endif
