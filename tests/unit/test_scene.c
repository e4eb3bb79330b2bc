/* The option table and the scene's public calls. */
#include "check.h"

#include <math.h>

static spim_error err;

static void assert_option_is(const spim_scene *scene, const char *name, const char *expected)
{
    char *text;
    assert_ok(spim_scene_get(scene, name, &text, &err));
    assert_string_equal(text, expected);
    spim_text_free(text);
}

TEST(every_option_starts_at_the_default_of_its_row)
{
    spim_scene *scene;
    assert_ok(spim_scene_create(&scene, &err));
    for (int i = 0; spim_option_at(i); i++) {
        const spim_option *option = spim_option_at(i);
        assert_ptr_equal(spim_option_find(option->name), option);
        assert_option_is(scene, option->name,
                         option->default_value ? option->default_value : "auto");
    }
    spim_scene_destroy(scene);
}

TEST(values_survive_text_a_copy_and_json)
{
    static const char *const settings[][3] = {
        {"azimuth", " -0.10 ", "-0.1"},
        {"zoom", "1.2345678901234567", "1.2345678901234567"},
        {"size", "640x480", "640x480"},
        {"center", "1 -2e3  3", "1,-2000,3"},
        {"crop", "3:,, :9", "3:,:,:9"},
        {"window", "auto,:,1%:99.9%,-5:", "auto,:,1%:99.9%,-5:"},
        {"clip", "1,0,0,5,0,1,0,6", "1,0,0,5,0,1,0,6"},
        {"mode", "ISO, max", "iso,max"},
        {"channels", "2,GFP é,\xB5", "2,GFP é,\xB5"},
        {"occlusion", "1", "true"},
        {"bits", "16", "16"},
    };
    const size_t count = sizeof settings / sizeof *settings;
    spim_scene *scene, *copy, *reread;
    char *json;
    assert_ok(spim_scene_create(&scene, &err));
    assert_ok(spim_scene_add_path(scene, "/data/\"a\"\n\xE9\xEE\xBE\x80.tif", &err));
    for (size_t i = 0; i < count; i++)
        assert_ok(spim_scene_set(scene, settings[i][0], settings[i][1], &err));

    assert_ok(spim_scene_copy(scene, &copy, &err));
    assert_ok(spim_scene_to_json(copy, NULL, &json, &err));
    assert_ok(spim_scene_from_json(json, "elsewhere", &reread, &err));
    for (size_t i = 0; i < count; i++) assert_option_is(reread, settings[i][0], settings[i][2]);
    assert_string_equal(spim_scene_input(reread, 0), spim_scene_input(scene, 0));
    assert_null(spim_scene_input(reread, 1));

    spim_text_free(json);
    spim_scene_destroy(reread);
    spim_scene_destroy(copy);
    spim_scene_destroy(scene);
}

TEST(a_refused_value_leaves_the_option_as_it_was)
{
    spim_scene *scene;
    assert_ok(spim_scene_create(&scene, &err));
    assert_ok(spim_scene_set(scene, "clip", "1,0,0,5", &err));
    assert_refused(spim_scene_append(scene, "clip", "0,0,0,1", &err), SPIM_ERR_ARGUMENT, "normal");
    assert_refused(spim_scene_set_numbers(scene, "clip", (const double[]){1, 2, NAN, 4}, 4, &err),
                   SPIM_ERR_ARGUMENT, "not a finite number");
    assert_refused(spim_scene_append(scene, "zoom", "2", &err), SPIM_ERR_ARGUMENT,
                   "not repeatable");
    assert_ok(spim_scene_append(scene, "clip", "0,1,0,6", &err));
    assert_option_is(scene, "clip", "1,0,0,5,0,1,0,6");
    assert_ok(spim_scene_set(scene, "clip", NULL, &err));
    assert_option_is(scene, "clip", "auto");
    spim_scene_destroy(scene);
}

TEST(numbers_are_read_up_to_the_callers_capacity)
{
    spim_scene *scene;
    double numbers[4] = {0};
    size_t count;
    assert_ok(spim_scene_create(&scene, &err));
    assert_ok(spim_scene_set(scene, "window", "5:99%,7:8", &err));
    assert_ok(spim_scene_get_numbers(scene, "window", numbers, 3, &count, &err));
    assert_int_equal(count, 4);
    assert_true(numbers[0] == 5 && isnan(numbers[1]) && numbers[2] == 7 && numbers[3] == 0);
    spim_scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_option_starts_at_the_default_of_its_row),
        cmocka_unit_test(values_survive_text_a_copy_and_json),
        cmocka_unit_test(a_refused_value_leaves_the_option_as_it_was),
        cmocka_unit_test(numbers_are_read_up_to_the_callers_capacity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
