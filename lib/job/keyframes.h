/* The inside of a list of keyframes. */
#ifndef SPIM_JOB_KEYFRAMES_H
#define SPIM_JOB_KEYFRAMES_H

#include "scene/scene.h"
#include "spimray/keyframes.h"

enum { SPIM_MAX_KEYFRAMES = 20000 };

/* In the order of spim_ease_name. */
typedef enum {
    SPIM_EASE_LINEAR,
    SPIM_EASE_SMOOTH,
    SPIM_EASE_IN,
    SPIM_EASE_OUT,
    SPIM_EASE_HOLD
} spim_ease;

typedef struct {
    spim_keyframe_info info;
    spim_ease ease;
    bool shortest_turn; /* else each angle runs through its numbers */
    bool states[SPIM_OPT_COUNT];
    spim_scene *values; /* only those count that it states */
} spim_keyframe;

struct spim_keyframes {
    spim_keyframe *at;
    int count;
    bool drives[SPIM_OPT_COUNT]; /* whether any keyframe gives the option a value */
    char *origin;                /* the file that they were loaded from, or NULL */
};

/* Makes a keyframe that states nothing. *key is valid until the list changes. */
spim_status spim_keyframes_insert(spim_keyframes *keyframes, int64_t frame, spim_keyframe **key,
                                  spim_error *err);
spim_status spim_keyframe_set_ease(spim_keyframe *key, const char *ease, spim_error *err);
/* Makes the keyframe state an option as `scene` has it. */
spim_status spim_keyframe_take(spim_keyframe *key, const spim_scene *scene, spim_option_id id,
                               spim_error *err);

/* Brings `drives` up to date after an edit. */
void spim_keyframes_review(spim_keyframes *keyframes);

/* `keyframes` may be NULL. */
static inline bool spim_keyframes_drive(const spim_keyframes *keyframes, spim_option_id id)
{
    return keyframes && keyframes->drives[id];
}

#endif
