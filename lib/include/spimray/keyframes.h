/* Keyframes: options that change over the frames of a movie. docs/figures.md has their JSON. */
#ifndef SPIMRAY_KEYFRAMES_H
#define SPIMRAY_KEYFRAMES_H

#include "scene.h"

#define SPIM_MAX_FRAMES 1000000

/* A list, always in the order of its frame numbers. */
typedef struct spim_keyframes spim_keyframes;

/* Owned by the list, and valid until that changes; new fields go last. */
typedef struct {
    int64_t frame;
    const char *ease; /* of the way to this keyframe */
} spim_keyframe_info;

SPIM_API spim_status spim_keyframes_create(spim_keyframes **out, spim_error *err);
SPIM_API spim_status spim_keyframes_copy(const spim_keyframes *keyframes, spim_keyframes **out,
                                         spim_error *err);
SPIM_API void spim_keyframes_destroy(spim_keyframes *keyframes);

/* NULL past the last keyframe. */
SPIM_API const spim_keyframe_info *spim_keyframes_at(const spim_keyframes *keyframes, int index);

/* Takes the scene's view and its animatable options, to be reached by the shortest turn. It
 * replaces a keyframe that has the same frame. */
SPIM_API spim_status spim_keyframes_add(spim_keyframes *keyframes, int64_t frame,
                                        const spim_scene *scene, spim_error *err);
SPIM_API spim_status spim_keyframes_remove(spim_keyframes *keyframes, int index, spim_error *err);
/* If another keyframe has that frame, the two change places. */
SPIM_API spim_status spim_keyframes_move(spim_keyframes *keyframes, int index, int64_t frame,
                                         spim_error *err);
SPIM_API spim_status spim_keyframes_set_ease(spim_keyframes *keyframes, int index, const char *ease,
                                             spim_error *err);
/* "linear" and the other eases. NULL past the last. */
SPIM_API const char *spim_ease_name(int index);

/* A copy of `scene` with the options as they are at `frame`, which need not be whole. This reads
 * no data, so an option that is automatic at one end of a stretch jumps; in a movie it glides. */
SPIM_API spim_status spim_keyframes_scene(const spim_keyframes *keyframes, const spim_scene *scene,
                                          double frame, spim_scene **out, spim_error *err);

/* The caller frees the text with spim_text_free. */
SPIM_API spim_status spim_keyframes_to_json(const spim_keyframes *keyframes, char **out,
                                            spim_error *err);
SPIM_API spim_status spim_keyframes_from_json(const char *json, spim_keyframes **out,
                                              spim_error *err);
SPIM_API spim_status spim_keyframes_load(const char *path, spim_keyframes **out, spim_error *err);
SPIM_API spim_status spim_keyframes_save(const spim_keyframes *keyframes, const char *path,
                                         spim_error *err);

#endif
