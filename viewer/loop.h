/* The event loop. It sleeps until an event comes or something is due. */
#ifndef VIEWER_LOOP_H
#define VIEWER_LOOP_H

#include "trace.h"

/* Runs until the user quits. */
void loop_run(app *a, trace *t);

#endif
