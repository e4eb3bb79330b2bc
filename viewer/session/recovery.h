/* Keeps the user's work on disk as it changes, and offers what is there for an input.
 *
 * A sitting runs from the opening or restoring of a document to the next. Each has its own record,
 * and each document knows its sitting, so that undo can lead back into an earlier one. */
#ifndef VIEWER_SESSION_RECOVERY_H
#define VIEWER_SESSION_RECOVERY_H

#include "session/document.h"
#include "session/messages.h"
#include "session/store.h"

enum { MOST_OFFERS = 3 };

typedef struct {
    uint64_t input;
    document start; /* needs no record; empty for work that was restored */
    store_name name;
    bool has_answered; /* the offers */
} sitting;

typedef struct {
    store store;
    messages *messages;
    sitting *sittings; /* number n is at n - 1 */
    unsigned sitting_count;
    document noted;
    bool is_unsaved, has_failed;
    double next_save;
    store_entry offers[MOST_OFFERS]; /* for the noted document's input */
    int offer_count;
} recovery;

/* `m` and the terminal hear if the work cannot be kept. */
void recovery_start(recovery *r, messages *m);
/* Saves what is still unsaved. */
void recovery_end(recovery *r);

/* Begins the sitting of a document that has just been opened. */
void recovery_begin(recovery *r, document *doc);
/* Takes an option of the document to have been so when its sitting began. */
void recovery_settle(recovery *r, const document *doc, const char *option);
/* Tells it the state of the work. */
void recovery_note(recovery *r, const document *doc);
/* Saves if that is due. Returns when it will be, on the clock of `now`. */
double recovery_step(recovery *r, double now);

/* The document of an offer, in a sitting of its own. `shown` is as in record_load. */
spim_status recovery_restore(recovery *r, int offer, const document *shown, document *out,
                             spim_error *err);
void recovery_discard(recovery *r, int offer);
/* Leaves the offers for the next start. */
void recovery_postpone(recovery *r);

#endif
