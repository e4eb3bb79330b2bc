/* Hashes of a scene. Where two scenes have the same, they have the same of what it is named for. */
#ifndef VIEWER_SESSION_HASHES_H
#define VIEWER_SESSION_HASHES_H

#include <spimray.h>

/* Goes on from `hash`. */
uint64_t hash_text(uint64_t hash, const char *text);
uint64_t option_hash(const spim_scene *scene, const char *name);
uint64_t inputs_hash(const spim_scene *scene);

/* Each of these covers more than the one before. */

/* The inputs, how they are read, and their filters. */
uint64_t dataset_hash(const spim_scene *scene);
/* The time point, the crop and the level too. */
uint64_t voxels_hash(const spim_scene *scene);
uint64_t rays_hash(const spim_scene *scene);
uint64_t rays_and_window_hash(const spim_scene *scene);
uint64_t scene_hash(const spim_scene *scene);

#endif
