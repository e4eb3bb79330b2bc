/* cmocka, with the headers that it needs first, and a check that shows our error message. */
#ifndef SPIM_TESTS_CHECK_H
#define SPIM_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <spimray.h>

static inline void check_status(spim_status status, spim_status expected, const char *cause,
                                const spim_error *err, int line)
{
    if (status == expected && (!status || strstr(err->message, cause))) return;
    fail_msg("line %d: status %d, %s", line, status, status ? err->message : "no error");
    abort(); /* not reached; it tells static analysis so */
}

/* Both expect a spim_error named `err`. */
#define assert_ok(call) check_status(call, SPIM_OK, "", &err, __LINE__)
#define assert_refused(call, status, cause) check_status(call, status, cause, &err, __LINE__)

#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
