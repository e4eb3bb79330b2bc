/* A document as JSON, whose paths hold in any folder and whose URLs have no secrets. */
#ifndef VIEWER_SESSION_RECORD_H
#define VIEWER_SESSION_RECORD_H

#include "session/document.h"

/* The caller releases these two. */
json_t *record_of(const document *doc);
json_t *record_scene(const spim_scene *scene);

/* NULL gives a scene that is empty, but stored all the same. */
spim_status record_load_scene(const json_t *json, spim_scene **out, spim_error *err);
/* The document again, with no more leave than it had. Its inputs are those of `shown`, which must
 * have given a picture, and so are the secrets of its URLs. */
spim_status record_load(const json_t *record, const document *shown, document *out,
                        spim_error *err);

/* Each is 0 for anything that is no record. */
int record_keyframes(const json_t *record);
int record_steps(const json_t *record);
int record_points(const json_t *record);

#endif
