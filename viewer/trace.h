/* For tests and bug reports: with $SPIMRAY_VIEW_TRACE naming a file, the viewer adds a line of JSON
 * to it whenever its state has changed. */
#ifndef VIEWER_TRACE_H
#define VIEWER_TRACE_H

#include "session/session.h"
#include "ui/window.h"

typedef struct {
    FILE *file; /* NULL: off */
    json_t *controls, *last;
    const window *window;
    long marks; /* presses of Pause, which tell a test that its input has been handled */
    long paints;
} trace;

void trace_open(trace *t, const window *w);
void trace_close(trace *t);
void trace_write(trace *t, session *s);

#endif
