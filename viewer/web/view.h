/* What a client may choose. It names no file, address or code, so all that it sets passes here. */
#ifndef VIEWER_WEB_VIEW_H
#define VIEWER_WEB_VIEW_H

#include <spimray.h>

enum { MOST_PANE_SIDE = 4096, MOST_PICTURE_SIDE = 8192 };

bool view_offers(const spim_option *option);
/* Whether a client may set that option to the text, or to a list with it. NULL is the default. */
spim_status view_check(const char *name, const char *text, spim_error *err);

/* A view is options as in an address: "azimuth=30&box". It is read into a copy of `start`, the
 * owner's scene, and written as what differs from that. The caller frees each result. */
spim_status view_read(const spim_scene *start, const char *view, spim_scene **out, spim_error *err);
char *view_write(const spim_scene *start, const spim_scene *scene);

/* For other calls' sake; it returns SPIM_ERR_ARGUMENT. */
__attribute__((format(printf, 2, 3))) spim_status view_refuse(spim_error *err, const char *format,
                                                              ...);

#endif
