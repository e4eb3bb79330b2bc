/* Drives a session as a front end would, with no display, in a folder of its own. */
#ifndef SPIM_TESTS_FRONT_END_H
#define SPIM_TESTS_FRONT_END_H

#include <ftw.h>
#include <semaphore.h>
#include <unistd.h>

#include "../unit/check.h"
#include "session/session.h"

enum { PATIENCE = 300 }; /* seconds; only a failing test waits this long */

typedef struct {
    session *s;
    sem_t woken;
} front_end;

static spim_context *context;
static char folder[] = "/tmp/spimray-session-XXXXXX";

static inline void wake(void *user)
{
    sem_post(&((front_end *)user)->woken);
}

/* One round, and a sleep that nothing but the session ends. Returns false at rest. */
static inline bool run_round(front_end *f)
{
    session_receive(f->s);
    session_send(f->s);
    const double due = session_rest(f->s), until = fmin(due, seconds_now() + PATIENCE);
    if (session_is_at_rest(f->s)) return false;
    const int problem =
        sem_clockwait(&f->woken, CLOCK_MONOTONIC,
                      &(struct timespec){(time_t)until, (long)(1e9 * fmod(until, 1))});
    assert_true(!problem || until == due);
    return true;
}

static inline const spim_frame *rest(front_end *f)
{
    while (run_round(f)) continue;
    assert_true(session_knows_data(f->s));
    return f->s->panes[PANE_3D].shown.frame;
}

static inline session *open_session(front_end *f, const char *path, int side)
{
    spim_error err;
    spim_scene *empty;
    sem_init(&f->woken, 0, 0);
    assert_ok(spim_scene_create(&empty, &err));
    assert_ok(
        session_create(context, consent_document(empty, LEAVE_FOR_ALL), wake, f, &f->s, &err));
    f->s->panes[PANE_3D].size[0] = f->s->panes[PANE_3D].size[1] = side;
    assert_false(session_command(f->s, "play"));
    session_open_one(f->s, path);
    rest(f);
    return f->s;
}

static inline void assert_option(const session *s, const char *name, const char *text)
{
    assert_string_equal(option_phrase(s->doc.scene, name).text, text);
}

/* A group's setup and teardown. */
static inline int enter_folder(void **state)
{
    (void)state;
    return !mkdtemp(folder) || chdir(folder) || setenv("XDG_STATE_HOME", folder, 1) ||
           spim_context_create(NULL, &context, NULL);
}

static inline int remove_entry(const char *path, const struct stat *about, int kind,
                               struct FTW *where)
{
    (void)about, (void)kind, (void)where;
    return remove(path);
}

static inline int leave_folder(void **state)
{
    (void)state;
    spim_context_destroy(context);
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

#endif
