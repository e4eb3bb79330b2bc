/* The viewer's small allocations are not worth a way back: it ends if one fails. */
#ifndef VIEWER_SESSION_MUST_H
#define VIEWER_SESSION_MUST_H

#include <stdio.h>
#include <stdlib.h>

static inline void *must(void *allocated)
{
    if (allocated) return allocated;
    (void)fputs("spimray: error: out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
}

#endif
