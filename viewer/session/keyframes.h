/* The document's keyframes, and the scene of its movie.
 *
 * A keyframe holds a zoom and no pixel size, so the movie shows the same field at any size. */
#ifndef VIEWER_SESSION_KEYFRAMES_H
#define VIEWER_SESSION_KEYFRAMES_H

#include "session/session.h"

/* A copy, which the caller destroys. */
spim_keyframes *keyframes_of(const session *s);
void keyframes_store(session *s, const spim_keyframes *keys);
int keyframes_count(const spim_keyframes *keys);
/* 0 if there is none. */
int64_t keyframes_last_frame(const spim_keyframes *keys);

/* Adds or replaces a keyframe with what is on show. */
void keyframes_take_view(session *s, int64_t frame);
/* Makes the document's scene that of a frame. */
void keyframes_go_to(session *s, double frame);
/* One step of the preview. */
void keyframes_advance(session *s, double seconds);
/* The scene that the keyframes start from in a movie of a size. The caller destroys it. */
spim_scene *keyframes_movie_scene(const session *s, const int size[2]);

#endif
