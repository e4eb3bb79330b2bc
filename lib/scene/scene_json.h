/* Scenes as JSON, alone or inside a PNG. docs/options.md has the format. */
#ifndef SPIM_SCENE_SCENE_JSON_H
#define SPIM_SCENE_SCENE_JSON_H

#include "base/json.h"
#include "os/output.h"
#include "scene/stored.h"

/* The JSON for storing in the file at `path`. The caller frees *out. */
spim_status spim_scene_json_for(const spim_scene *scene, const char *path, char **out,
                                spim_error *err);

/* For another process of the same run: paths stay as they are, with their secrets, and all is
 * allowed that is allowed here. */
spim_status spim_scene_pack(const spim_scene *scene, char **out, spim_error *err);
spim_status spim_scene_unpack(const char *packed, spim_scene **out, spim_error *err);
/* Sets one option, as an entry of a scene does. */
spim_status spim_scene_set_json(spim_scene *scene, const char *key, const json_t *json,
                                spim_error *err);

spim_status spim_scene_write(const spim_scene *scene, spim_output *output, spim_error *err);

/* What is written, as far as it may be saved back to the file that it came from. */
typedef enum { SPIM_SAVES_RESULT, SPIM_SAVES_SCENE, SPIM_SAVES_PIPELINE } spim_saving;

/* Refuses to write over a file that the scene reads, or over one that it came from. */
spim_status spim_scene_guard_inputs(const spim_scene *scene, const char *path, spim_saving saving,
                                    spim_error *err);

#endif
