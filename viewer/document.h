/* What the user edits, and its history. */
#ifndef VIEWER_DOCUMENT_H
#define VIEWER_DOCUMENT_H

#include <jansson.h>
#include <spimray.h>

#include "ui/widgets.h"

typedef struct {
    spim_scene *scene;
    /* What a scene has no place for, by name: switched-off filter steps, the settings of hidden
     * channels, keyframes. */
    json_t *extras;
} document;

enum { MOST_UNDOS = 500 };

typedef struct {
    document states[MOST_UNDOS];
    int count, present;
} history;

/* The viewer's small allocations are not worth a way back: these end it if one fails. */
void *must(void *allocated);
spim_scene *scene_copy(const spim_scene *scene);

/* Takes over the scene. */
document document_of(spim_scene *scene);
document document_copy(const document *doc);
/* Makes *doc a copy of `model`. */
void document_assign(document *doc, const document *model);
void document_clear(document *doc);
bool document_equals(const document *a, const document *b);
/* An array among the extras, which is made if need be. */
json_t *document_list(document *doc, const char *name);

/* Adds a step unless the document is the present state. What could be redone is then gone. */
void history_record(history *h, const document *doc);
/* Goes back for -1 and on for 1. Returns false at either end. */
bool history_move(history *h, int direction, document *doc);
/* Drops the present state if it is `doc`, so that redo does not lead to it. */
void history_forget(history *h, const document *doc);
void history_clear(history *h);

/* Scenes that have the same hash give the same picture. */
uint64_t scene_hash(const spim_scene *scene);
uint64_t option_hash(const spim_scene *scene, const char *name);
uint64_t inputs_hash(const spim_scene *scene);
bool option_is_set(const spim_scene *scene, const char *name);
/* NaN for an option that is left automatic. */
double option_number(const spim_scene *scene, const char *name);
/* Returns how many numbers the option has, which may be more than `capacity`. */
int option_numbers(const spim_scene *scene, const char *name, double *numbers, int capacity);
/* The whole value, cut to the length of a phrase. */
phrase option_phrase(const spim_scene *scene, const char *name);
/* Multiplies a number, unless it is left automatic. */
void option_scale(spim_scene *scene, const char *name, double factor);
void option_copy(const spim_scene *from, spim_scene *to, const char *name);
/* Restores the camera, the overlays, and all cuts but the crop. */
void scene_clear_view(spim_scene *scene);

#endif
