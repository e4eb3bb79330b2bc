/* The viewer's session, driven as a front end would, with no display. */
#include <ftw.h>
#include <semaphore.h>

#include "../unit/check.h"
#include "session/session.h"

enum { PATIENCE = 300 }; /* seconds; only a failing test waits this long */

typedef struct {
    session *s;
    sem_t woken;
} front_end;

static spim_context *context;

static void wake(void *user)
{
    sem_post(&((front_end *)user)->woken);
}

/* One round, and a sleep that nothing but the session ends. Returns false at rest. */
static bool run_round(front_end *f)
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

static const spim_frame *rest(front_end *f)
{
    while (run_round(f)) continue;
    assert_true(session_knows_data(f->s));
    return f->s->panes[PANE_3D].shown.frame;
}

static session *open_demo(front_end *f, int side)
{
    spim_error err;
    spim_scene *empty;
    sem_init(&f->woken, 0, 0);
    assert_ok(spim_scene_create(&empty, &err));
    assert_ok(
        session_create(context, consent_document(empty, LEAVE_FOR_ALL), wake, f, &f->s, &err));
    f->s->panes[PANE_3D].size[0] = f->s->panes[PANE_3D].size[1] = side;
    assert_false(session_command(f->s, "play"));
    session_open_one(f->s, "demo:");
    rest(f);
    return f->s;
}

/* A drag along the whole side turns by 200 degrees. */
static void turn(session *s, double right_degrees, double down_degrees)
{
    const gesture g = {
        .drag = {right_degrees / 200, down_degrees / 200}, .held = true, .primary = true};
    session_gesture(s, PANE_3D, &g);
}

static void assert_is_the_demo_at(const spim_frame *frame, double azimuth)
{
    spim_error err;
    spim_scene *scene;
    spim_renderer *renderer;
    spim_frame *expected;
    assert_ok(spim_scene_create(&scene, &err));
    assert_ok(spim_scene_add_path(scene, "demo:", &err));
    assert_ok(spim_scene_set_numbers(scene, "azimuth", &azimuth, 1, &err));
    for (const char *const *name = WORDS("size", "pixel-size", "window"); *name; name++)
        option_copy(spim_frame_scene(frame), scene, *name);
    assert_ok(spim_renderer_create(context, &renderer, &err));
    assert_ok(spim_render(renderer, scene, NULL, &expected, &err));
    const spim_frame_info *info = spim_frame_describe(expected);
    assert_true(!memcmp(spim_frame_pixels(frame), spim_frame_pixels(expected),
                        4 * (size_t)info->width * (size_t)info->height));
    spim_frame_destroy(expected);
    spim_renderer_destroy(renderer);
    spim_scene_destroy(scene);
}

TEST(a_drag_gives_drafts_and_then_the_exact_frame_and_is_one_step)
{
    front_end f;
    session *s = open_demo(&f, 256);
    pane *p = &s->panes[PANE_3D];
    turn(s, 10, 0);
    rest(&f);
    /* Only a picture that would be slow gets a draft, and what is slow depends on the device. */
    double before = 10, azimuth = 10;
    bool has_drafted = false;
    for (; !has_drafted; p->size[0] = p->size[1] *= has_drafted ? 1 : 2) {
        assert_in_range(p->size[0], 256, 8192);
        rest(&f);
        before = azimuth;
        s->is_held = true;
        for (int step = 0; step < 3; step++) {
            turn(s, 5, 0);
            azimuth += 5;
            session_send(s);
            for (; !panes_are_current(s); session_receive(s)) sem_wait(&f.woken);
            has_drafted |=
                p->shown.draft && spim_frame_describe(p->shown.frame)->width < p->size[0];
        }
        s->is_held = false;
    }
    const spim_frame *frame = rest(&f);
    assert_true(p->shown.final && !p->shown.draft);
    assert_int_equal(spim_frame_describe(frame)->width, p->size[0]);
    assert_is_the_demo_at(frame, azimuth);
    assert_true(session_command(s, session_key(s, "Ctrl+Z", false)));
    assert_true(option_number(s->doc.scene, "azimuth") == before);
    session_destroy(s);
}

TEST(quarter_turns_are_stored_exactly_from_any_view_and_over_the_poles)
{
    static const char *const views[] = {"view-xy", "view-xz", "view-zy"};
    front_end f;
    session *s = open_demo(&f, 16);
    for (int view = 0; view < 3; view++) {
        assert_true(session_command(s, views[view]));
        spim_frame_geometry_info axes = *spim_frame_geometry(rest(&f));
        for (const char *move = "DRDDLURRULLDRUULD"; *move; move++) {
            const int right = (*move == 'R') - (*move == 'L'),
                      down = (*move == 'D') - (*move == 'U');
            turn(s, 90 * right, 90 * down);
            for (const char *const *name = WORDS("azimuth", "elevation", "roll"); *name; name++)
                assert_true(fmod(option_number(s->doc.scene, *name), 90) == 0);
            double *side = right ? axes.right : axes.down;
            for (int i = 0; i < 3; i++) {
                const double forward = axes.forward[i];
                axes.forward[i] = (right + down) * side[i];
                side[i] = -(right + down) * forward;
            }
        }
        const spim_frame_geometry_info *shown = spim_frame_geometry(rest(&f));
        for (int i = 0; i < 3; i++)
            assert_true(shown->forward[i] == axes.forward[i] && shown->right[i] == axes.right[i]);
    }
    session_destroy(s);
}

TEST(a_pan_of_one_pixel_counts_far_from_the_origin)
{
    front_end f;
    session *s = open_demo(&f, 16);
    assert_true(session_set(s, "pixel-size", "0.01") && session_set(s, "center", "1000000.25,0,0"));
    session_gesture(s, PANE_3D, &(gesture){.drag = {1.0 / 16, 0}, .held = true});
    assert_true(fabs(option_number(s->doc.scene, "center") - 1000000.24) < 1e-6);
    session_destroy(s);
}

TEST(two_sessions_on_one_context_leave_each_other_alone)
{
    front_end one, other;
    open_demo(&one, 48);
    open_demo(&other, 32);
    turn(one.s, 30, 0);
    turn(other.s, -60, 0);
    assert_false(session_set(one.s, "zoom", "much"));
    assert_false(session_command(one.s, "no such command"));
    session_send(one.s);
    assert_is_the_demo_at(rest(&other), -60);
    assert_int_equal(messages_snapshot(&other.s->messages).count, 0);
    session_destroy(other.s);
    assert_is_the_demo_at(rest(&one), 30);
    assert_int_equal(messages_snapshot(&one.s->messages).count, 1);
    session_destroy(one.s);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *where)
{
    (void)about, (void)kind, (void)where;
    return remove(path);
}

int main(void)
{
    char folder[] = "/tmp/spimray-session-XXXXXX";
    if (!mkdtemp(folder) || setenv("XDG_STATE_HOME", folder, 1) ||
        spim_context_create(NULL, &context, NULL))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drag_gives_drafts_and_then_the_exact_frame_and_is_one_step),
        cmocka_unit_test(quarter_turns_are_stored_exactly_from_any_view_and_over_the_poles),
        cmocka_unit_test(a_pan_of_one_pixel_counts_far_from_the_origin),
        cmocka_unit_test(two_sessions_on_one_context_leave_each_other_alone),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    spim_context_destroy(context);
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) || failures;
}
