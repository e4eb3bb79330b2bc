#include "base/mishap.h"

#include <errno.h>

#include "base/error.h"

static _Thread_local spim_watch *innermost;

void spim_watch_begin(spim_watch *watch)
{
    watch->outer = innermost;
    innermost = watch;
    errno = 0;
}

spim_status spim_watch_end(spim_status status, spim_error *err)
{
    /* Most decoders report that they got no memory as they report damage. */
    if (status == SPIM_ERR_FORMAT && errno == ENOMEM) spim_error_set_memory(NULL, "a decoder");
    const spim_watch *watch = innermost;
    innermost = watch->outer;
    if (!watch->first.status) return status;
    if (err) *err = watch->first;
    return watch->first.status;
}

void spim_mishap_note(const spim_error *mishap)
{
    for (spim_watch *watch = innermost; watch; watch = watch->outer)
        if (!watch->first.status) watch->first = *mishap;
}

bool spim_mishap_is_pending(void)
{
    return innermost && innermost->first.status;
}

bool spim_is_mishap(int code)
{
    return code == ENOMEM || code == EIO || code == EMFILE || code == ENFILE || code == ESTALE ||
           code == ETIMEDOUT || code == ENOTCONN || code == EHOSTDOWN;
}
