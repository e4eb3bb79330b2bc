/* Hashes of a scene. Where two scenes have the same, they have the same of what it is named for. */
#ifndef VIEWER_SESSION_HASHES_H
#define VIEWER_SESSION_HASHES_H

#include <spimray.h>

/* Goes on from `hash`. */
uint64_t hash_text(uint64_t hash, const char *text);
uint64_t option_hash(const spim_scene *scene, const char *name);
uint64_t inputs_hash(const spim_scene *scene);

/* The first thing that an option decides. It bears on all later ones too. */
typedef enum {
    STAGE_DATASET, /* the inputs, how they are read, and their filters */
    STAGE_VOXELS,  /* the time point, the crop and the level */
    STAGE_RAYS,
    STAGE_WINDOW,
    STAGE_COLORS
} stage;

uint64_t hash_up_to(const spim_scene *scene, stage last);
/* Of all stages. */
uint64_t scene_hash(const spim_scene *scene);

#endif
