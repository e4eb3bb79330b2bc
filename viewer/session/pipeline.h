/* The filter pipeline, with the steps that are switched off. */
#ifndef VIEWER_SESSION_PIPELINE_H
#define VIEWER_SESSION_PIPELINE_H

#include "session/session.h"

/* A list of [text, is on], which the caller releases. */
json_t *pipeline_steps(const session *s);
/* Makes such a list the document's, or shows why not. */
void pipeline_store(session *s, const json_t *steps);
const char *step_text(const json_t *step);
bool step_is_on(const json_t *step);

/* Whether the document's pipeline failed, so that the last good one is on show. */
bool pipeline_has_failed(const session *s);
/* Returns whether the pipeline is to blame for a picture that failed, and notes that if so. */
bool pipeline_take_failure(session *s, const spim_error *error);
/* Gives a copy of the document's scene the pipeline that is to be shown. */
void pipeline_fall_back(const session *s, spim_scene *scene);
/* The hash of that scene's dataset. */
uint64_t pipeline_dataset_hash(const session *s);
/* After an edit that has made labels, lays them over their signal, as a part of that edit. Returns
 * whether it did. */
bool pipeline_show_signal(session *s);
/* After an edit, drops a window that leaves the result all but black, as it would a mask. */
void pipeline_check_windows(session *s);
/* Which step that was, counting those that are on from 0; -1 if the error names none. */
int pipeline_failed_step(const session *s);

/* Keeps a copy of the list as it would be if the field that is being typed in were left now. NULL
 * says that there is no such field. */
void pipeline_draft(session *s, const json_t *steps);
/* The document with that list, for the caller to clear. Without one it has no scene. */
document pipeline_drafted(const session *s);

#endif
