/* A scene's filters as a file of one step a line. */
#include <stdlib.h>

#include "base/unicode.h"
#include "filter/step.h"
#include "formats/replacing.h"
#include "os/file.h"
#include "os/output.h"
#include "os/path.h"
#include "scene/scene_json.h"

enum { LONGEST_FILE = 4 << 20 };

static spim_status read_steps(spim_bytes file, spim_value *steps, spim_error *err)
{
    const char *lines = file.data;
    SPIM_TRY(spim_skip_byte_order_mark(&lines, err));
    if (strlen(file.data) < file.size)
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "it holds a zero byte, so it is no pipeline, which is a text of one filter a line");
    SPIM_TRY(spim_value_add_lines(steps, &spim_options[SPIM_OPT_FILTER], lines, err));
    return spim_steps_check(steps, err);
}

static spim_status add_steps(spim_scene *scene, const spim_value *steps, char *folder,
                             spim_error *err)
{
    const spim_param *param = &spim_options[SPIM_OPT_FILTER];
    spim_value all;
    spim_status status = spim_value_copy(&scene->values[SPIM_OPT_FILTER], &all, err);
    for (int i = 0; i < steps->count && !status; i++) {
        char *step = spim_step_move_paths(steps->atoms[i].word, spim_path_as_loaded, folder);
        status =
            step ? spim_value_add_atom(&all, param, step, err) : spim_fail_memory(err, "a filter");
        free(step);
    }
    return spim_scene_store(scene, SPIM_OPT_FILTER, &all, status, err);
}

spim_status spim_scene_load_pipeline(spim_scene *scene, const char *path, spim_error *err)
{
    SPIM_REQUIRE(scene, err);
    SPIM_REQUIRE(path, err);
    spim_bytes file;
    SPIM_TRY(spim_path_load(path, LONGEST_FILE, &file, err));
    char *folder = spim_path_folder(path);
    spim_value steps = {0};
    spim_status status = folder ? read_steps(file, &steps, err) : spim_fail_memory(err, "a path");
    if (!status) status = spim_names_add(&scene->pipelines, path, err);
    if (!status && steps.count) status = add_steps(scene, &steps, folder, err);
    spim_value_clear(&steps);
    free(file.data);
    free(folder);
    return status ? spim_fail_within(err, status, "pipeline '%s'", path) : SPIM_OK;
}

static spim_status write_steps(const spim_value *steps, spim_output *output, spim_error *err)
{
    char *folder = spim_path_folder(output->path);
    spim_status status =
        spim_output_text(output, "# A spimray pipeline: one filter a line.\n", err);
    for (int i = 0; i < steps->count && !status; i++) {
        char *step =
            folder ? spim_step_move_paths(steps->atoms[i].word, spim_path_as_stored, folder) : NULL;
        status = step ? spim_output_text(output, step, err) : spim_fail_memory(err, "a filter");
        if (!status) status = spim_output_text(output, "\n", err);
        free(step);
    }
    free(folder);
    return status;
}

spim_status spim_scene_save_pipeline(const spim_scene *scene, const char *path, spim_error *err)
{
    SPIM_REQUIRE(scene, err);
    SPIM_REQUIRE(path, err);
    SPIM_TRY(spim_scene_guard_inputs(scene, path, SPIM_SAVES_PIPELINE, err));
    bool saves_back = false;
    for (int64_t i = 0; i < scene->pipelines.count; i++)
        saves_back |= spim_path_same_file(path, scene->pipelines.items[i]);
    if (!saves_back) SPIM_TRY(spim_output_admit(path, SPIM_FILE_PIPELINE, err));
    spim_output output;
    spim_status status = spim_output_open(&output, path, err);
    if (!status) status = write_steps(&scene->values[SPIM_OPT_FILTER], &output, err);
    return spim_output_conclude(&output, status, err);
}
