#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error_scope.h"
#include "base/text.h"

void spim_error_set(spim_error *err, spim_status status, const char *format, ...)
{
    if (!err) return;
    char whole[8 *
               sizeof err->message]; /* a URL that is cut short would hide where its secrets are */
    va_list args;
    va_start(args, format);
    spim_vformat(whole, sizeof whole, format, args);
    va_end(args);
    spim_redact(whole, sizeof whole);
    spim_format(err->message, sizeof err->message, "%s", whole);
    spim_make_one_line(err->message);
    err->status = status;
}

void spim_error_wrap(spim_error *err, spim_status status, const char *format, ...)
{
    if (!err) return;
    spim_error cause = *err;
    char context[4 * sizeof err->message];
    va_list args;
    va_start(args, format);
    spim_vformat(context, sizeof context, format, args);
    va_end(args);
    spim_error_set(err, status, "%s: %s", context, cause.message);
}

void spim_error_set_memory(spim_error *err, const char *what)
{
    spim_error own;
    spim_error_set(&own, SPIM_ERR_MEMORY, "out of memory for %s", what);
    spim_error_scope_note(&own);
    if (err) *err = own;
}

void spim_error_set_system(spim_error *err, const char *verb, const char *path)
{
    const int code = errno;
    spim_error own;
    spim_error_set(&own, SPIM_ERR_IO, "cannot %s '%s': %s", verb, path, strerror(code));
    if (spim_is_system_error(code)) spim_error_scope_note(&own);
    if (err) *err = own;
}
