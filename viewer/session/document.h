/* What the user edits, and its history. */
#ifndef VIEWER_SESSION_DOCUMENT_H
#define VIEWER_SESSION_DOCUMENT_H

#include <jansson.h>

#include "session/hashes.h"
#include "session/must.h"
#include "session/options.h"

typedef struct {
    spim_scene *scene;
    /* What a scene has no place for, by name: switched-off filter steps, the settings of hidden
     * channels, keyframes, placed points. */
    json_t *extras;
    json_t *foreign;  /* what it still needs the user's word for; see session/consent.h */
    unsigned sitting; /* see session/recovery.h; 0 without an input */
} document;

enum { MOST_UNDOS = 500 };

typedef struct {
    document states[MOST_UNDOS];
    int count, present;
} history;

/* Takes over the scene. */
document document_of(spim_scene *scene);
document document_copy(const document *doc);
/* Makes *doc a copy of `model`. */
void document_assign(document *doc, const document *model);
void document_clear(document *doc);
bool document_equals(const document *a, const document *b);
/* Equal in all that the user edits. */
bool document_has_work_of(const document *doc, const document *other);
/* An array among the extras, which is made if need be. */
json_t *document_list(document *doc, const char *name);

/* Adds a step unless the document is the present state. What could be redone is then gone. */
void history_record(history *h, const document *doc);
/* Goes back for -1 and on for 1. Returns false at either end. */
bool history_move(history *h, int direction, document *doc);
/* Drops the present state if it is `doc`, so that redo does not lead to it. */
void history_forget(history *h, const document *doc);
void history_clear(history *h);

#endif
