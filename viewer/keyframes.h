/* The document's keyframes, and the scene of its movie.
 *
 * A keyframe holds a zoom and no pixel size, so the movie shows the same field at any size. */
#ifndef VIEWER_KEYFRAMES_H
#define VIEWER_KEYFRAMES_H

#include "app.h"

/* A copy, which the caller destroys. */
spim_keyframes *keyframes_of(const app *a);
void keyframes_store(app *a, const spim_keyframes *keys);
int keyframes_count(const spim_keyframes *keys);
/* 0 if there is none. */
int64_t keyframes_last_frame(const spim_keyframes *keys);

/* Adds or replaces a keyframe with what is on show. */
void keyframes_take_view(app *a, int64_t frame);
/* Makes the document's scene that of a frame. */
void keyframes_go_to(app *a, double frame);
/* One step of the preview. */
void keyframes_advance(app *a, double seconds);
/* The scene that the keyframes start from in a movie of a size. The caller destroys it. */
spim_scene *keyframes_movie_scene(const app *a, const int size[2]);

#endif
