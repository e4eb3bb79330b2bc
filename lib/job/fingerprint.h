/* Knowing a source again in another process. */
#ifndef SPIM_JOB_FINGERPRINT_H
#define SPIM_JOB_FINGERPRINT_H

#include "formats/write/writer.h"

typedef enum {
    SPIM_PRINT_RECIPE, /* and nothing of the inputs */
    SPIM_PRINT_FILES,  /* too, as far as that is cheap: with an array, the inputs cannot be told */
    SPIM_PRINT_ALL     /* arrays are read, and stores looked through */
} spim_print_depth;

/* Adds to `print`, which starts zeroed, or with a recipe of what the source does not tell. */
spim_status spim_fingerprint_take(const spim_source *source, spim_print_depth depth,
                                  spim_progress progress, spim_fingerprint *print, spim_error *err);

#endif
