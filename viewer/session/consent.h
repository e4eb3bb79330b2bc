/* A scene that came from a file runs no code and reaches no host without the user's word. The
 * library sees to that; the document remembers what it is still without. */
#ifndef VIEWER_SESSION_CONSENT_H
#define VIEWER_SESSION_CONSENT_H

#include "session/document.h"

typedef enum { LEAVE_FOR_CODE = 1, LEAVE_FOR_HOSTS = 2, LEAVE_FOR_ALL = 3 } leave;

/* Takes over the scene, which has the `given` bits of leave: all, if the user made it. */
document consent_document(spim_scene *scene, unsigned given);
void consent_give(document *doc, unsigned given);
bool consent_has(const document *doc, leave kind);
/* The leave that the document lacks and the error asks for, or 0. */
unsigned consent_wanted(const document *doc, const spim_error *error);

/* A scene that holds back whatever that of a document with this `foreign` did, and whose options
 * and inputs are still to be set. */
spim_status consent_scene(const json_t *foreign, spim_scene **out, spim_error *err);

/* All that a leave would cover, switched-off steps too: the steps that hold code, or the hosts. The
 * error may be NULL. The caller releases the list of texts. */
json_t *consent_list(const document *doc, leave kind, const spim_error *error);

#endif
