/* Editing steps, and pipelines and measurements as files. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "check.h"

static void assert_edit(const char *step, const char *key, const char *value, const char *expected)
{
    char *edited, *read_back;
    assert_int_equal(spim_step_set(step, key, value, &edited, NULL), SPIM_OK);
    assert_string_equal(edited, expected);
    assert_int_equal(spim_step_get(edited, key, &read_back, NULL), SPIM_OK);
    assert_string_equal(read_back ? read_back : "(none)", value ? value : "(none)");
    spim_text_free(read_back);
    spim_text_free(edited);
}

static void a_key_is_added_changed_and_taken_out(void **state)
{
    (void)state;
    assert_edit("median", "size", "5", "median:size=5");
    assert_edit("median:size=5:mode=wrap", "size", "3,3,1", "median:size=3,3,1:mode=wrap");
    assert_edit("median:size=5:mode=wrap", "size", NULL, "median:mode=wrap");
    assert_edit("math", "expr", "v ? 1 : 0", "math:expr={v ? 1 : 0}");
    assert_edit("generic", "code", "{\nreturn 1;}", "generic:code={{\nreturn 1;}}");
    char *edited;
    assert_int_equal(spim_step_set("math", "expr", "v}:x={", &edited, NULL), SPIM_ERR_ARGUMENT);
    assert_null(edited);
}

static void a_saved_pipeline_loads_as_the_same_steps(void **state)
{
    (void)state;
    static const char *const steps[] = {"generic:code={ # 1\nreturn v[0];}",
                                        "convolve:kernel=@/k.tif"};
    char path[] = "/tmp/spimray-pipeline-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    spim_scene *scene;
    assert_int_equal(spim_scene_create(&scene, NULL), SPIM_OK);
    assert_int_equal(spim_scene_save_pipeline(scene, path, NULL), SPIM_OK);
    assert_int_equal(spim_scene_load_pipeline(scene, path, NULL), SPIM_OK);
    assert_null(spim_scene_word(scene, "filter", 0));
    for (int i = 0; i < 2; i++)
        assert_int_equal(spim_scene_append(scene, "filter", steps[i], NULL), SPIM_OK);
    assert_int_equal(spim_scene_append(scene, "filter", "median:size=0", NULL), SPIM_ERR_ARGUMENT);
    assert_int_equal(spim_scene_save_pipeline(scene, path, NULL), SPIM_OK);
    assert_int_equal(spim_scene_load_pipeline(scene, path, NULL), SPIM_OK);
    for (int i = 0; i < 4; i++)
        assert_string_equal(spim_scene_word(scene, "filter", i), steps[i % 2]);
    assert_null(spim_scene_word(scene, "filter", 4));
    spim_scene_destroy(scene);
    assert_int_equal(remove(path), 0);
}

TEST(a_saved_table_has_a_row_for_each_object)
{
    static const uint8_t labels[] = {7, 7, 7, 0, 2, 2};
    char path[] = "/tmp/spimray-objects-XXXXXX.csv", text[4096] = "";
    const int file = mkstemps(path, 4);
    assert_int_equal(close(file), 0);
    spim_source *source;
    spim_object_table *table;
    assert_int_equal(spim_source_from_array(SPIM_ARRAY(.data = labels, .dtype = SPIM_DTYPE_UINT8,
                                                       .shape = {.z = 1, .y = 1, .x = 6}),
                                            &source, NULL),
                     SPIM_OK);
    assert_int_equal(
        spim_source_measure(source, SPIM_MEASURE_PARAMS(.intensities = source), &table, NULL),
        SPIM_OK);
    assert_int_equal(spim_object_table_save(table, path, NULL), SPIM_OK);
    FILE *saved = fopen(path, "r");
    assert_true(saved && fread(text, 1, sizeof text - 1, saved) && !fclose(saved) && !remove(path));
    assert_true(strstr(text, "\n0,0,2,2,") && strstr(text, "\n0,0,7,3,"));
    spim_object_table_destroy(table);
    spim_source_destroy(source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_key_is_added_changed_and_taken_out),
                                       cmocka_unit_test(a_saved_table_has_a_row_for_each_object),
                                       cmocka_unit_test(a_saved_pipeline_loads_as_the_same_steps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
