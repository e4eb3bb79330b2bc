/* Has the driver compile the usual kernels for the data on show, before the user asks for them. */
#ifndef VIEWER_WARM_UP_H
#define VIEWER_WARM_UP_H

#include <sys/types.h>

#include "session/facts.h"

/* Starts zeroed. */
typedef struct {
    pid_t process;
    spim_dtype dtype; /* that it was last started for */
    int channels;
} warm_up;

/* It never waits. What it starts ends by itself, soon after the viewer at the latest. */
void warm_up_for(warm_up *w, const facts *f);

#endif
