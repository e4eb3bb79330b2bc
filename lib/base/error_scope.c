#include "base/error_scope.h"

#include <errno.h>

#include "base/error.h"

static _Thread_local spim_error_scope *innermost;

void spim_error_scope_begin(spim_error_scope *scope)
{
    scope->outer = innermost;
    innermost = scope;
    errno = 0;
}

spim_status spim_error_scope_end(spim_status status, spim_error *err)
{
    /* Most decoders report that they got no memory as they report damage. */
    if (status == SPIM_ERR_FORMAT && errno == ENOMEM) spim_error_set_memory(NULL, "a decoder");
    const spim_error_scope *scope = innermost;
    innermost = scope->outer;
    if (!scope->first.status) return status;
    if (err) *err = scope->first;
    return scope->first.status;
}

void spim_error_scope_note(const spim_error *problem)
{
    for (spim_error_scope *scope = innermost; scope; scope = scope->outer)
        if (!scope->first.status) scope->first = *problem;
}

bool spim_error_scope_has_failed(void)
{
    return innermost && innermost->first.status;
}

bool spim_is_system_error(int code)
{
    return code == ENOMEM || code == EIO || code == EMFILE || code == ENFILE || code == ESTALE ||
           code == ETIMEDOUT || code == ENOTCONN || code == EHOSTDOWN;
}
