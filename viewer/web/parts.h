/* The pictures and files that go with a report. */
#ifndef VIEWER_WEB_PARTS_H
#define VIEWER_WEB_PARTS_H

#include "session/session.h"

typedef struct {
    json_t *list; /* as web/tab.h describes them */
    FILE *stream; /* of their bytes */
} parts;

/* What the page has of the panes. Each picture goes as a JPEG first. Once it has stood for a
 * moment, its exact pixels follow in bands, so that the next move never waits for long. */
typedef struct {
    struct {
        long count;     /* the pane's, of the picture that was sent */
        int exact_rows; /* of it, those that went without loss */
    } panes[PANE_COUNT];
    double last_sent;
    int coarseness; /* how far the JPEGs' quality is lowered */
} supply;

/* Takes over `about`. */
void parts_add(parts *p, json_t *about, const char *type, const void *data, size_t size);
/* Adds what a link of `rate` bytes a second should carry next. Returns when there will be more. */
double parts_add_pictures(parts *p, supply *had, const session *s, double rate);
/* Whether the page has every pixel of the pictures on show. */
bool supply_is_exact(const supply *had, const session *s);

#endif
