/* Scenes as JSON, alone or inside a PNG. docs/scenes.md has the format. */
#ifndef SPIM_SCENE_SCENE_JSON_H
#define SPIM_SCENE_SCENE_JSON_H

#include "base/output.h"
#include "scene/scene.h"

/* The JSON for storing in the file at `path`. The caller frees *out. */
spim_status spim_scene_json_for(const spim_scene *scene, const char *path, char **out,
                                spim_error *err);

spim_status spim_scene_write(const spim_scene *scene, spim_output *output, spim_error *err);

/* Refuses to write over one of the scene's inputs, or over the file that the scene came from.
 * Only the scene itself may be saved back to its JSON file. */
spim_status spim_scene_guard_inputs(const spim_scene *scene, const char *path, bool is_scene,
                                    spim_error *err);

#endif
