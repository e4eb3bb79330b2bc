#include "session/recovery.h"

#include <math.h>
#include <string.h>

#include "session/record.h"

static const double seconds_between_saves = 0.5;

/* The same however an input is spelt: from any folder, through a link, or with a new token. */
static uint64_t hash_input(uint64_t hash, const char *input)
{
    char whole[PATH_MAX], folder[PATH_MAX], name[PATH_MAX];
    if (realpath(input, whole)) return hash_text(hash, whole);
    (void)snprintf(name, sizeof name, "%s", input);
    spim_redact(name, sizeof name);
    if (strstr(input, "://") || strcmp(input, "demo:") == 0) return hash_text(hash, name);
    /* Of a glob, the folder before its first wildcard is real. */
    size_t fixed = strcspn(input, "*?[");
    while (fixed && input[fixed - 1] != '/') fixed--;
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)fixed, input);
    return hash_text(hash_text(hash, realpath(folder, whole) ? whole : folder), input + fixed);
}

static sitting *sitting_of(const recovery *r, const document *doc)
{
    return doc->sitting ? &r->sittings[doc->sitting - 1] : NULL;
}

static sitting *add_sitting(recovery *r, document *doc)
{
    r->sittings = must(reallocarray(r->sittings, ++r->sitting_count, sizeof *r->sittings));
    doc->sitting = r->sitting_count;
    sitting *added = &r->sittings[r->sitting_count - 1];
    *added = (sitting){0};
    for (int i = 0; spim_scene_input(doc->scene, i); i++)
        added->input = hash_input(added->input, spim_scene_input(doc->scene, i));
    return added;
}

static void drop_offers(recovery *r)
{
    while (r->offer_count) json_decref(r->offers[--r->offer_count].record);
}

static void find_offers(recovery *r)
{
    const sitting *present = sitting_of(r, &r->noted);
    drop_offers(r);
    if (present && !present->has_answered)
        r->offer_count =
            store_find(&r->store, present->input, &present->name, r->offers, MOST_OFFERS);
}

static bool is_laborious(const sitting *s, const document *doc, const json_t *record)
{
    bool has_own_steps = !s->start.scene ||
                         option_hash(s->start.scene, "filter") != option_hash(doc->scene, "filter");
    return record_keyframes(record) || record_points(record) ||
           (record_steps(record) && has_own_steps);
}

static void complain(recovery *r, int problem)
{
    char message[PATH_MAX + 256];
    (void)snprintf(message, sizeof message,
                   "cannot keep your work in '%s': %s; save what you need before you quit, or set "
                   "XDG_STATE_HOME to a folder that you can write",
                   r->store.folder[0] ? r->store.folder : "~/.local/state/spimray",
                   strerror(problem));
    spim_redact(message, sizeof message);
    messages_add(r->messages, MESSAGE_WARNING, message);
    (void)fprintf(stderr, "spimray: warning: %s\n", message);
}

static void save(recovery *r)
{
    sitting *s = sitting_of(r, &r->noted);
    r->is_unsaved = false;
    if (!s) return;
    if (s->start.scene && document_has_work_of(&r->noted, &s->start)) {
        store_release(&r->store);
        store_remove(&r->store, &s->name);
        r->has_failed = false;
        return;
    }
    json_t *record = record_of(&r->noted);
    int problem =
        store_put(&r->store, s->input, is_laborious(s, &r->noted, record), record, &s->name);
    json_decref(record);
    if (problem && !r->has_failed) complain(r, problem);
    r->has_failed = problem;
}

static void leave_sitting(recovery *r)
{
    if (r->is_unsaved || r->has_failed) save(r);
    store_release(&r->store);
}

void recovery_start(recovery *r, messages *m)
{
    *r = (recovery){.messages = m};
    store_open(&r->store);
}

void recovery_end(recovery *r)
{
    leave_sitting(r);
    drop_offers(r);
    document_clear(&r->noted);
    while (r->sitting_count) document_clear(&r->sittings[--r->sitting_count].start);
    free(r->sittings);
    r->sittings = NULL;
}

void recovery_begin(recovery *r, document *doc)
{
    if (!spim_scene_input(doc->scene, 0)) return;
    sitting *added = add_sitting(r, doc);
    added->start = document_copy(doc);
}

void recovery_settle(recovery *r, const document *doc, const char *option)
{
    const sitting *s = sitting_of(r, doc);
    if (s && s->start.scene) option_copy(doc->scene, s->start.scene, option);
}

void recovery_note(recovery *r, const document *doc)
{
    if (r->noted.scene && document_equals(&r->noted, doc)) return;
    const bool moves_on = doc->sitting != r->noted.sitting;
    if (moves_on) leave_sitting(r);
    document_assign(&r->noted, doc);
    if (moves_on) find_offers(r);
    const sitting *s = sitting_of(r, doc);
    r->is_unsaved = s && (s->name.text[0] || !document_has_work_of(doc, &s->start));
}

/* The first change after a pause is saved at once. */
double recovery_step(recovery *r, double now)
{
    if (r->is_unsaved && now >= r->next_save) {
        save(r);
        r->next_save = now + seconds_between_saves;
    }
    return r->is_unsaved ? r->next_save : INFINITY;
}

spim_status recovery_restore(recovery *r, int offer, const document *shown, document *out,
                             spim_error *err)
{
    if (record_load(r->offers[offer].record, shown, out, err)) return err->status;
    sitting *added = add_sitting(r, out);
    added->name = r->offers[offer].name;
    added->has_answered = true;
    return SPIM_OK;
}

void recovery_discard(recovery *r, int offer)
{
    store_remove(&r->store, &r->offers[offer].name);
    find_offers(r);
}

void recovery_postpone(recovery *r)
{
    sitting_of(r, &r->noted)->has_answered = true;
    drop_offers(r);
}
