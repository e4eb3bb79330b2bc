/* The filter pipeline, with the steps that are switched off. */
#ifndef VIEWER_PIPELINE_H
#define VIEWER_PIPELINE_H

#include "app.h"

/* A list of [text, is on], which the caller releases. */
json_t *pipeline_steps(const app *a);
/* Makes such a list the document's, or shows why not. */
void pipeline_store(app *a, const json_t *steps);
const char *step_text(const json_t *step);
bool step_is_on(const json_t *step);

/* Whether the document's pipeline failed, so that the last good one is on show. */
bool pipeline_has_failed(const app *a);
/* Returns whether the pipeline is to blame for a picture that failed, and notes that if so. */
bool pipeline_take_failure(app *a, const spim_error *error);
/* Gives a copy of the document's scene the pipeline that is to be shown. */
void pipeline_fall_back(const app *a, spim_scene *scene);
/* The dataset_hash of that scene. */
uint64_t pipeline_dataset_hash(const app *a);
/* After an edit, drops a window that leaves the result all but black, as it would a mask. */
void pipeline_check_windows(app *a);
/* Which step that was, counting those that are on from 0; -1 if the error names none. */
int pipeline_failed_step(const app *a);

/* Keeps a copy of the list as it would be if the field that is being typed in were left now. NULL
 * says that there is no such field. */
void pipeline_draft(app *a, const json_t *steps);
/* The document with that list, for the caller to clear. Without one it has no scene. */
document pipeline_drafted(const app *a);

#endif
