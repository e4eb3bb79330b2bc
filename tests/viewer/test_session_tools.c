/* What a session offers for work on a volume: solo, slices, tools, handles, objects and tiles. */
#include "front_end.h"
#include "session/camera.h"
#include "session/channels.h"
#include "session/handles.h"
#include "session/objects.h"
#include "session/pipeline.h"
#include "session/recent.h"
#include "session/tools.h"

enum { SIDE = 200, X = 48, Y = 40, Z = 12, TIMES = 2 };

/* Cubes of voxels, each 0.5 x 0.5 x 2 µm. Their middles are in µm. */
static const struct {
    int start[3], side;
    world_point middle;
} cubes[] = {{{35, 9, 1}, 3, {{18.25, 5.25, 5}}},
             {{9, 29, 9}, 1, {{4.75, 14.75, 19}}},
             {{20, 20, 5}, 2, {{10.5, 10.5, 12}}}};

static void save(const char *path, const uint16_t *voxels, spim_axes shape,
                 const spim_axes *strides)
{
    spim_error err;
    spim_source *source;
    assert_ok(spim_source_from_array(SPIM_ARRAY(.data = voxels, .dtype = SPIM_DTYPE_UINT16,
                                                .shape = shape, .strides = strides,
                                                .voxel_size_um = {0.5, 0.5, 2}),
                                     &source, &err));
    assert_ok(spim_source_save(context, source, path, SPIM_SAVE_PARAMS(.overwrite = 1), &err));
    spim_source_destroy(source);
}

/* Every time point and channel is the same. A cube is brightest at its middle. */
static session *open_cubes(front_end *f, int64_t channels, int64_t planes)
{
    static uint16_t voxels[Z][Y][X];
    for (size_t c = 0; c < sizeof cubes / sizeof *cubes; c++)
        for (int i = 0, side = cubes[c].side; i < side * side * side; i++)
            voxels[cubes[c].start[2] + i / side / side][cubes[c].start[1] + i / side % side]
                  [cubes[c].start[0] + i % side] = i == side * side * side / 2 ? 1000 : 900;
    save("cubes.tif", **voxels, (spim_axes){TIMES, channels, planes, Y, X},
         &(spim_axes){0, 0, sizeof *voxels, sizeof **voxels, sizeof ***voxels});
    return open_session(f, "cubes.tif", SIDE);
}

static pane_place place_of(const session *s, world_point point)
{
    pane_place place;
    assert_true(pane_project(&s->panes[PANE_3D], point, &place));
    return place;
}

/* With both ends the same, it is a click. */
static void drag(front_end *f, pane_place from, pane_place to, bool primary)
{
    const pane_place way = {to.across - from.across, to.down - from.down};
    session_gesture(f->s, PANE_3D,
                    &(gesture){from, .held = true, .primary = primary, .pressed = true});
    session_gesture(f->s, PANE_3D, &(gesture){to, way, .held = true, .primary = primary});
    session_gesture(f->s, PANE_3D, &(gesture){to, .released = true});
    rest(f);
}

static void click(front_end *f, world_point point, bool primary)
{
    drag(f, place_of(f->s, point), place_of(f->s, point), primary);
}

static void command_and_rest(front_end *f, const char *name)
{
    assert_true(session_command(f->s, name));
    rest(f);
}

static void assert_near(world_point found, world_point expected, double tolerance)
{
    for (int axis = 0; axis < 3; axis++)
        if (!(fabs(found.at[axis] - expected.at[axis]) <= tolerance))
            fail_msg("%c is %g, not %g", 'x' + axis, found.at[axis], expected.at[axis]);
}

static const uint8_t *pixel_at(const session *s, world_point point)
{
    const pane_place place = place_of(s, point);
    return (const uint8_t *)spim_frame_pixels(s->facts.frame) +
           4 * ((size_t)(place.down * SIDE) * SIDE + (size_t)(place.across * SIDE));
}

static phrase last_message(session *s)
{
    const messages all = messages_snapshot(&s->messages);
    return phrase_of("%s", all.count ? all.list[all.count - 1].text : "");
}

static phrase text_of(const char *path)
{
    phrase text = {0};
    FILE *file = must(fopen(path, "re"));
    assert_true(fread(text.text, 1, sizeof text.text - 1, file));
    assert_false(fclose(file));
    return text;
}

static void set_steps(session *s, const char *const *steps)
{
    json_t *list = json_array();
    for (; *steps; steps++) json_array_append_new(list, json_pack("[sb]", *steps, true));
    pipeline_store(s, list);
    json_decref(list);
}

TEST(solo_goes_from_channel_to_channel_and_back_to_those_that_were_shown)
{
    front_end f;
    session *s = open_cubes(&f, 16, Z);
    const double shared_top = facts_channel(&s->facts, 9)->window[1];
    assert_true(shared_top > 2000);
    channel_show(s, 3, false);
    channel_set(s, 9, "gamma", "0.5");
    const phrase shown = option_phrase(s->doc.scene, "channels"), color = channel_color(s, 12);
    for (int channel = 3; channel <= 9; channel += 6) {
        channel_solo(s, channel);
        assert_int_equal(spim_frame_describe(rest(&f))->channels, 1);
        assert_true(channel_is_solo(s, channel) && facts_channel(&s->facts, channel)->place == 0);
        assert_true(facts_channel(&s->facts, channel)->window[1] <= 1000);
    }
    channel_solo(s, 9);
    assert_int_equal(spim_frame_describe(rest(&f))->channels, 15);
    assert_option(s, "channels", shown.text);
    assert_true(facts_channel(&s->facts, 9)->window[1] == shared_top);
    assert_true(channel_number(s, 9, "gamma") == 0.5 && channel_number(s, 10, "gamma") == 1);
    assert_string_equal(channel_color(s, 12).text, color.text);
    session_destroy(s);
}

TEST(a_single_plane_follows_the_hand_and_does_not_turn)
{
    front_end f;
    session *s = open_cubes(&f, 1, 1);
    const world_point point = {{6, 7, 1}};
    drag(&f, place_of(s, point), (pane_place){0.6, 0.7}, true);
    assert_true(pane_distance(s->panes->size, place_of(s, point), (pane_place){0.6, 0.7}) < 0.1);
    assert_true(spim_frame_geometry(s->facts.frame)->forward[2] == 1);
    session_destroy(s);
}

TEST(a_slice_fills_the_view_steps_through_planes_and_gives_the_view_back)
{
    front_end f;
    session *s = open_cubes(&f, 1, Z);
    assert_true(session_set(s, "azimuth", "30") && session_set(s, "clip", "1,0,0,20"));
    rest(&f);
    const uint64_t before = scene_hash(s->doc.scene);
    slice_move_cursor(s, (world_point){{4.75, 14.75, 15}});
    command_and_rest(&f, "fill");
    assert_int_equal(slice_filling(s), PANE_XY);
    for (int plane = 7; plane < 11; plane++) {
        assert_int_equal(*pixel_at(s, cubes[1].middle) > 128, plane == 9);
        session_gesture(s, PANE_3D, &(gesture){.wheel = -1});
        s->gesture_ends = 0;
        drag(&f, (pane_place){0.5, 0.5}, (pane_place){0.52, 0.47}, true);
    }
    command_and_rest(&f, "fill");
    assert_true(!slice_filling(s) && scene_hash(s->doc.scene) == before);
    assert_true(slice_cursor(s).at[2] == 23);
    session_destroy(s);
}

TEST(the_ruler_measures_in_micrometres_between_the_voxels_that_show)
{
    front_end f;
    session *s = open_cubes(&f, 1, Z);
    command_and_rest(&f, "ruler");
    drag(&f, (pane_place){0.5, 0.5}, (pane_place){0.6, 0.55}, true);
    assert_int_equal(s->ruler.count, 0);
    click(&f, cubes[0].middle, true);
    click(&f, cubes[1].middle, true);
    char *unit;
    const phrase length = ruler_length(s);
    assert_true(fabs(strtod(length.text, &unit) - sqrt(13.5 * 13.5 + 9.5 * 9.5 + 14 * 14)) < 0.4);
    assert_string_equal(unit, " µm");
    assert_true(session_set(s, "voxel-size", "1,1,1"));
    rest(&f);
    assert_string_equal(ruler_length(s).text, "");
    session_destroy(s);
}

TEST(points_are_placed_removed_and_undone_and_their_file_is_drawn_where_they_were)
{
    front_end f;
    session *s = open_cubes(&f, 1, Z);
    command_and_rest(&f, "time-on");
    command_and_rest(&f, "place-points");
    for (int i = 0; i < 4; i++) click(&f, cubes[i % 3].middle, true);
    assert_int_equal(points_count(s), 3);
    click(&f, cubes[1].middle, false);
    command_and_rest(&f, "undo");
    click(&f, cubes[2].middle, false);
    points_save(s, "points.csv");
    assert_true(strstr(text_of("points.csv").text, "x_um,y_um,z_um,t\n"));

    points_clear(s);
    session_open_one(s, "points.csv");
    assert_true(session_set(s, "point-color", "red") && session_set(s, "point-size", "1.5") &&
                session_set(s, "azimuth", "50") && session_set(s, "elevation", "20"));
    for (int time = 1; time >= 0; time--, session_command(s, "time-back")) {
        rest(&f);
        for (int i = 0; i < 3; i++) {
            const uint8_t *pixel = pixel_at(s, cubes[i].middle);
            assert_int_equal(pixel[0] > pixel[1] + 60, time == 1 && i < 2);
        }
    }

    points_save(s, "points.csv");
    assert_true(strstr(last_message(s).text, "would be lost"));
    points_save(s, "cubes.tif");
    assert_true(strstr(last_message(s).text, "holds something else"));
    session_destroy(s);
}

TEST(a_point_keeps_to_its_voxel_when_the_voxel_size_or_the_skew_is_put_right)
{
    front_end f;
    session *s = open_cubes(&f, 1, Z);
    assert_true(session_set(s, "deskew", "angle=30:step=2"));
    rest(&f);
    command_and_rest(&f, "place-points");
    click(&f, facts_point(&s->facts, (double[]){9.5, 29.5, 9.5}), true);
    assert_true(session_set(s, "deskew", NULL) && session_set(s, "voxel-size", "1,2,3"));
    rest(&f);
    points_save(s, "moved.csv");
    phrase text = text_of("moved.csv");
    char *cell = strchr(text.text, '\n');
    for (int axis = 0; axis < 3; axis++)
        assert_int_equal((int)(strtod(cell + 1, &cell) / (axis + 1)), cubes[1].start[axis]);
    session_destroy(s);
}

TEST(a_face_of_the_crop_and_the_clipping_plane_follow_their_handles)
{
    front_end f;
    session *s = open_cubes(&f, 1, Z);
    assert_true(session_set(s, "azimuth", "30") && session_set(s, "elevation", "20"));
    rest(&f);
    s->shows_handles = true;
    drag(&f, place_of(s, (world_point){{24, 10, 12}}), place_of(s, (world_point){{15, 10, 12}}),
         true);
    assert_option(s, "crop", "0:30,0:40,0:12");
    assert_option(s, "azimuth", "30");
    command_and_rest(&f, "undo");
    assert_false(option_is_set(s->doc.scene, "crop"));

    assert_true(session_set(s, "clip", "0,2,0,16"));
    rest(&f);
    const pane_place moved = place_of(s, (world_point){{12, 13, 12}});
    drag(&f, place_of(s, (world_point){{12, 8, 12}}), moved, true);
    assert_option(s, "clip", "0,1,0,13");
    drag(&f, moved, (pane_place){moved.across, moved.down + 0.1}, false);
    double plane[4];
    option_numbers(s->doc.scene, "clip", plane, 4);
    assert_true(plane[1] < 0.99);
    assert_true(fabs(point_along((world_point){{12, 13, 12}}, plane) - plane[3]) < 0.1);
    session_destroy(s);
}

TEST(new_labels_outline_their_signal_and_their_table_sorts_and_leads_to_each)
{
    front_end f;
    session *s = open_cubes(&f, 1, Z);
    set_steps(s, WORDS("threshold:value=500", "label"));
    assert_true(spim_frame_channel(rest(&f), 0)->has_labels_over);
    const uint8_t *inside = pixel_at(s, cubes[0].middle);
    assert_true(inside[0] > 200 && inside[0] == inside[1] && inside[1] == inside[2]);

    objects_measure(s);
    rest(&f);
    assert_int_equal(objects_of(s)->rows, 3 * TIMES);
    int column = 0;
    while (strcmp(objects_of(s)->names[column], "voxels") != 0) column++;
    for (int descends = 0; descends < 2; descends++) {
        objects_sort(s, column);
        for (int row = 0; row < 3 * TIMES; row++)
            assert_string_equal(objects_cell(objects_of(s), row, column).text,
                                WORDS("1", "8", "27")[descends ? 2 - row / TIMES : row / TIMES]);
    }
    objects_go_to(s, 1);
    const spim_frame_geometry_info *shown = spim_frame_geometry(rest(&f));
    assert_int_equal(shown->time, 1);
    assert_near(point_of(shown->center), cubes[0].middle, 0.01);
    assert_near(slice_cursor(s), cubes[0].middle, 0.01);
    assert_false(objects_are_stale(s));

    command_and_rest(&f, "undo");
    command_and_rest(&f, "undo");
    assert_true(objects_are_stale(s) && !option_is_set(s->doc.scene, "filter"));
    assert_option(s, "label-overlay", "false");
    session_destroy(s);
}

TEST(recent_files_come_newest_first_in_the_next_session_and_open_from_any_folder)
{
    front_end f;
    session *s = open_cubes(&f, 1, Z);
    recent_update(s);
    save("other.tif", (uint16_t[4]){0}, (spim_axes){1, 1, 1, 2, 2}, NULL);
    for (const char *const *path = WORDS("other.tif", "missing.tif", "demo:"); *path; path++) {
        session_open_one(s, *path);
        rest(&f);
        recent_update(s);
    }
    session_destroy(s);

    assert_false(chdir("/"));
    s = open_session(&f, "demo:", 16);
    recent_update(s);
    assert_int_equal(recent_count(s), 2);
    assert_true(strstr(recent_title(s, 0).text, "other.tif"));
    recent_open(s, 1);
    assert_int_equal(spim_frame_geometry(rest(&f))->shape.x, X);
    assert_false(chdir(folder));
    session_destroy(s);
}

TEST(tiles_open_whole_and_stitching_finds_their_places_in_one_step)
{
    enum { WIDTH = 160, HEIGHT = 96, TILE = 96, LEFT = 57, TOP = 3 };
    static uint16_t specimen[HEIGHT + TOP][WIDTH];
    for (unsigned i = 0, seed = 1; i < sizeof specimen / sizeof **specimen; i++)
        specimen[i / WIDTH][i % WIDTH] = (uint16_t)((seed = seed * 1664525 + 1013904223) >> 20);
    const spim_axes shape = {1, 1, 1, HEIGHT, TILE},
                    strides = {0, 0, 0, sizeof *specimen, sizeof **specimen};
    save("left.tif", *specimen, shape, &strides);
    save("right.tif", &specimen[TOP][LEFT], shape, &strides);
    FILE *file = must(fopen("TileConfiguration.txt", "we"));
    assert_true(fputs("dim = 2\nleft.tif; ; (0, 0)\nright.tif; ; (62, 0)\n", file) >= 0);
    assert_false(fclose(file));

    front_end f;
    session *s = open_session(&f, "TileConfiguration.txt", SIDE);
    assert_true(series_shown(s) < 0 && s->facts.shape[0] == 62 + TILE);
    assert_true(tiles_may_be_stitched(s));
    tiles_stitch(s);
    rest(&f);
    assert_near(s->facts.whole.high, (world_point){{0.5 * (LEFT + TILE), 0.5 * (TOP + HEIGHT), 2}},
                0.1);
    command_and_rest(&f, "undo");
    assert_int_equal(s->facts.shape[0], 62 + TILE);
    series_show(s, 1);
    rest(&f);
    assert_true(series_shown(s) == 1 && s->facts.shape[0] == TILE);

    session_open(s, WORDS("left.tif", "right.tif"), 2);
    rest(&f);
    channel_solo(s, 1);
    s->stitching.columns = 2;
    s->stitching.overlap = 35;
    tiles_stitch(s);
    rest(&f);
    assert_string_equal(spim_scene_input(s->doc.scene, 0), "stitched.txt");
    assert_true(series_shown(s) < 0 && s->facts.channel_count == 1);
    assert_near(s->facts.whole.high, (world_point){{0.5 * (LEFT + TILE), 0.5 * (TOP + HEIGHT), 2}},
                0.1);
    command_and_rest(&f, "undo");
    assert_int_equal(s->facts.channel_count, 2);
    session_destroy(s);
}

static spim_status wait_for_word(task *t, spim_error *err)
{
    (void)err;
    sem_wait(t->user);
    return SPIM_OK;
}

TEST(the_view_turns_while_exports_are_under_way)
{
    front_end f;
    session *s = open_cubes(&f, 1, Z);
    sem_t word;
    sem_init(&word, 0, 0);
    worker_add_task(s->exporter, NULL, (task){wait_for_word, .user = &word});
    output_volume(s, "result.npy");
    s->screenshot_scale = 2;
    output_screenshot(s);
    output_movie(s, "frames/", output_scene(s, 1), *SPIM_MOVIE_PARAMS(.frames = 2), NULL);
    assert_true(session_set(s, "azimuth", "90"));
    while (!panes_show_document(s)) run_round(&f);
    assert_true(access("result.npy", F_OK) && !messages_snapshot(&s->messages).count);
    sem_post(&word);
    rest(&f);
    assert_false(access("result.npy", F_OK) || access("cubes.png", F_OK));
    assert_string_equal(last_message(s).text, "Saved frames/");
    session_destroy(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solo_goes_from_channel_to_channel_and_back_to_those_that_were_shown),
        cmocka_unit_test(a_single_plane_follows_the_hand_and_does_not_turn),
        cmocka_unit_test(a_slice_fills_the_view_steps_through_planes_and_gives_the_view_back),
        cmocka_unit_test(the_ruler_measures_in_micrometres_between_the_voxels_that_show),
        cmocka_unit_test(
            points_are_placed_removed_and_undone_and_their_file_is_drawn_where_they_were),
        cmocka_unit_test(a_point_keeps_to_its_voxel_when_the_voxel_size_or_the_skew_is_put_right),
        cmocka_unit_test(a_face_of_the_crop_and_the_clipping_plane_follow_their_handles),
        cmocka_unit_test(new_labels_outline_their_signal_and_their_table_sorts_and_leads_to_each),
        cmocka_unit_test(
            recent_files_come_newest_first_in_the_next_session_and_open_from_any_folder),
        cmocka_unit_test(tiles_open_whole_and_stitching_finds_their_places_in_one_step),
        cmocka_unit_test(the_view_turns_while_exports_are_under_way),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
