/* The viewer's session, driven as a front end would, with no display. */
#include "front_end.h"
#include "session/channels.h"
#include "session/curve.h"
#include "session/light.h"

static session *open_demo(front_end *f, int side)
{
    return open_session(f, "demo:", side);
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

TEST(a_curve_is_plotted_through_its_gamma_and_its_points_keep_their_order)
{
    front_end f;
    session *s = open_demo(&f, 16);
    assert_true(session_set(s, "gamma", "2"));
    opacity_curve curve = curve_of(s, 1);
    assert_true(curve.is_default && curve_height(&curve, 0.5) == 0.25);

    assert_true(session_set(s, "opacity-curve", "0.04:0, 0.64:4"));
    curve = curve_of(s, 1);
    assert_true(fabs(curve_height(&curve, 0.5) - sqrt(0.21 / 0.6)) < 1e-12);
    assert_true(curve_height(&curve, -1) == 0 && curve_height(&curve, 0.9) == 1);
    const curve_place reach = {0.1, 0.1};
    assert_int_equal(curve_find(&curve, (curve_place){0.75, 0.95}, reach), 1);
    assert_int_equal(curve_find(&curve, (curve_place){0.64, 1}, reach), -1);

    assert_int_equal(curve_add(&curve, (curve_place){0.5, 0.1}), 1);
    curve_move(&curve, 0, (curve_place){0.9, -3});
    curve_store(s, 1, &curve);
    assert_option(s, "opacity-curve", "0.04:0, 0.64:4;0.25:0,0.25:0.04,0.64:4");
    for (int i = 0; i < 3; i++) curve_remove(&curve, 0);
    assert_true(curve.count == 1 && curve.at[0].a == 4);
    for (int i = 1; i <= MOST_CURVE_POINTS; i++)
        assert_true((curve_add(&curve, (curve_place){1.0 / i, 0.3}) < 0) ==
                    (i == MOST_CURVE_POINTS));
    curve_store(s, 0, &curve);
    assert_int_equal(curve_of(s, 0).count, MOST_CURVE_POINTS);
    session_destroy(s);
}

TEST(a_channel_keeps_its_curve_to_the_last_digit_while_it_is_hidden)
{
    front_end f;
    session *s = open_demo(&f, 16);
    phrase text = phrase_of("0:0");
    for (int i = 1; i < MOST_CURVE_POINTS; i++)
        text = phrase_of("%s,%.17g:%.17g", text.text, i / 33.0, 1e-5 / i);
    channel_set(s, 0, "opacity-curve", text.text);
    channel_show(s, 0, false);
    assert_false(option_is_set(s->doc.scene, "opacity-curve"));
    channel_show(s, 0, true);
    assert_option(s, "opacity-curve", phrase_of("%s;auto", text.text).text);
    session_destroy(s);
}

TEST(the_light_follows_the_pointer_with_ctrl_where_there_is_one)
{
    front_end f;
    session *s = open_demo(&f, 16);
    gesture g = {.at = {0.75, 0.5}, .drag = {0.1, 0}, .held = true, .primary = true, .ctrl = true};
    session_gesture(s, PANE_3D, &g);
    assert_option(s, "light", "studio");
    channel_set_mode(s, 1, "lit");
    session_gesture(s, PANE_3D, &g);
    assert_option(s, "light", "45,0");
    assert_option(s, "azimuth", "20");

    light_move(s, (light_place){0, 1.5});
    assert_option(s, "light", "180,45");
    light_move(s, (light_place){-M_SQRT1_2, -M_SQRT1_2});
    assert_option(s, "light", "-90,-45");
    const light_place place = light_place_of(s);
    assert_true(hypot(place.right + M_SQRT1_2, place.up + M_SQRT1_2) < 1e-12);
    session_destroy(s);
}

TEST(a_new_colour_wants_a_draft_only_where_the_rays_carry_it)
{
    front_end f;
    session *s = open_demo(&f, 16);
    for (int is_lit = 0; is_lit < 2; is_lit++) {
        channel_set_mode(s, 0, is_lit ? "lit" : "max");
        const uint64_t rays = hash_up_to(s->doc.scene, STAGE_RAYS);
        channel_set(s, 0, "color", is_lit ? "red" : "blue");
        assert_true((hash_up_to(s->doc.scene, STAGE_RAYS) != rays) == is_lit);
    }
    session_destroy(s);
}

TEST(an_edit_is_not_taken_back_for_the_failure_of_the_one_before)
{
    front_end f;
    session *s = open_demo(&f, 32);
    assert_true(session_set(s, "time", "99"));
    session_send(s);
    while (!worker_is_idle(s->worker)) nanosleep(&(struct timespec){0, 1000000}, NULL);
    assert_true(session_set(s, "time", "1"));
    assert_int_equal(spim_frame_geometry(rest(&f))->time, 1);
    session_destroy(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drag_gives_drafts_and_then_the_exact_frame_and_is_one_step),
        cmocka_unit_test(quarter_turns_are_stored_exactly_from_any_view_and_over_the_poles),
        cmocka_unit_test(an_edit_is_not_taken_back_for_the_failure_of_the_one_before),
        cmocka_unit_test(a_pan_of_one_pixel_counts_far_from_the_origin),
        cmocka_unit_test(two_sessions_on_one_context_leave_each_other_alone),
        cmocka_unit_test(a_curve_is_plotted_through_its_gamma_and_its_points_keep_their_order),
        cmocka_unit_test(a_channel_keeps_its_curve_to_the_last_digit_while_it_is_hidden),
        cmocka_unit_test(the_light_follows_the_pointer_with_ctrl_where_there_is_one),
        cmocka_unit_test(a_new_colour_wants_a_draft_only_where_the_rays_carry_it),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
