/* The PNG that `spimray render` would write, for a client. */
#ifndef VIEWER_WEB_STILL_H
#define VIEWER_WEB_STILL_H

#include <spimray.h>

typedef struct {
    char *data;
    size_t size;
} bytes;

/* It refuses a picture that is too large. The caller frees out->data, which is NULL after a
 * failure. */
spim_status still_render(spim_renderer *renderer, const spim_scene *scene,
                         spim_progress_fn progress, void *user, bytes *out, spim_error *err);

#endif
