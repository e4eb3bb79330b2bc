/* A stored scene may be someone else's, or be meant for another file. */
#ifndef SPIM_SCENE_STORED_H
#define SPIM_SCENE_STORED_H

#include "scene/scene.h"

/* Notes all that a scene holds as stored, once it is read. */
spim_status spim_scene_mark_stored(spim_scene *scene, spim_error *err);
bool spim_scene_is_new_input(const spim_scene *scene, const char *path);

/* The user has named this path, and with a URL its host. */
void spim_scene_vouch_for(spim_scene *scene, const char *path);
/* Whether only the stored scene has named it. */
bool spim_scene_path_is_foreign(const spim_scene *scene, const char *path);
/* Refuses a scene that would reach a host which only it has named. */
spim_status spim_scene_check_hosts(const spim_scene *scene, spim_error *err);

/* Calls `visit` with each path that an option holds, and drops what it gives. */
spim_status spim_scene_visit_paths(const spim_scene *scene, spim_path_mover visit, void *user,
                                   spim_error *err);

/* Movers between the paths in a scene and those in a file that lies in `folder`. That is "" for a
 * text that may go anywhere, in which absolute paths stay so. */
char *spim_path_as_stored(const char *path, void *folder);
char *spim_path_as_loaded(const char *path, void *folder);

#endif
