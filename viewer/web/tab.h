/* One page's session, behind messages that any transport can carry: the server's WebSocket, or a
 * notebook's connection to its kernel. Python loads these calls as libspimray-web.so.
 *
 * The page sends orders, each a JSON object whose "do" names a row of web/orders.c. The tab sends
 * reports: a line of JSON, and then the bytes of its parts, one after the other.
 *
 *     {"n": its number, "state": the entries of web/state.c that changed, "parts": [...]}
 *
 * A part has a MIME "type" and a count of "bytes". With a "name" it is a file to save. Otherwise it
 * is the rows from "top" on of the picture of a "pane", which has a "width" and a "height".
 * The page answers each report with {"do": "got", "n": ...}, which paces them (web/pacing.h). */
#ifndef VIEWER_WEB_TAB_H
#define VIEWER_WEB_TAB_H

#include <spimray.h>

enum { MOST_ORDER_BYTES = 16384 };

typedef struct tab tab;

/* Copies the scene, which every view of the page starts from. Any thread may use the tab. */
SPIM_API spim_status tab_create(spim_context *ctx, const spim_scene *scene, tab **out,
                                spim_error *err);
/* Takes an order. False if it is none. */
SPIM_API bool tab_hear(tab *t, const char *order, size_t length);
/* Works until there is a report, which is valid until the next call; so one thread makes them all.
 * NULL once the tab has ended. */
SPIM_API const char *tab_report(tab *t, size_t *length);
/* The scene of the picture on show. The caller destroys it. */
SPIM_API spim_status tab_scene(tab *t, spim_scene **out, spim_error *err);
SPIM_API void tab_end(tab *t);
/* No call may be under way. */
SPIM_API void tab_destroy(tab *t);

/* Shows a message of the library, if the caller is the thread that renders for this tab. */
void tab_listen(tab *t, spim_log_level level, const char *text);

#endif
