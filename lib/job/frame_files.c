#include "job/frame_files.h"

#include <stdlib.h>

#include "base/os.h"
#include "base/path.h"
#include "formats/png.h"
#include "job/still.h"
#include "render/renderer.h"
#include "scene/scene_json.h"

static spim_status check_frame(const spim_frame_names *names, const spim_storyboard *board,
                               int64_t frame, spim_error *err)
{
    char *path = spim_frame_name(names, frame);
    spim_status status = path ? spim_scene_guard_inputs(board->scene, path, false, err)
                              : spim_fail_memory(err, "a path");
    if (!status && frame == board->params.shard) status = spim_output_make_folder(path, err);
    if (!status && frame == board->params.shard) status = spim_output_check(path, err);
    free(path);
    return status;
}

spim_status spim_frame_files_check(const spim_frame_names *names, const spim_storyboard *board,
                                   spim_error *err)
{
    for (int64_t frame = board->params.shard; frame < board->frames; frame += board->params.shards)
        SPIM_TRY(check_frame(names, board, frame, err));
    char *next = spim_frame_name(names, board->frames);
    if (next && spim_path_exists(next))
        spim_log(spim_renderer_logger(board->renderer), SPIM_LOG_WARNING,
                 "'%s' is left from a longer movie; remove it and those after it before encoding",
                 next);
    free(next);
    return SPIM_OK;
}

static spim_status write_frame(void *names, spim_crew_item item, spim_error *err)
{
    char *path = spim_frame_name(names, item.number);
    if (!path) return spim_fail_memory(err, "a path");
    spim_output output;
    spim_status status = spim_output_open_again(&output, path, err);
    if (!status) status = spim_frame_write_png(item.owner, &output, (spim_progress){0}, err);
    if (!status) status = spim_output_finish(&output, err);
    if (!status) status = spim_output_publish(&output, err);
    spim_output_close(&output);
    free(path);
    return status;
}

spim_status spim_frame_files_start(spim_frame_names *names, const spim_storyboard *board,
                                   spim_crew **out, spim_error *err)
{
    uint64_t bytes = (uint64_t)board->grid.size[0] * (uint64_t)board->grid.size[1] * 4;
    return spim_crew_start((spim_crew_task){spim_os_cores(), bytes, write_frame, names}, out, err);
}

static bool copy_option(spim_scene *to, const spim_scene *from, spim_option_id id)
{
    spim_value_clear(&to->values[id]);
    return !spim_value_copy(&from->values[id], &to->values[id], NULL);
}

/* Spells the scene as a rendered frame has it: with its resolution, and a window for each channel.
 */
static bool resolve(const spim_storyboard *board, spim_scene *scene, const spim_scene *stored)
{
    static const spim_option_id resolution[] = {SPIM_OPT_REDUCE, SPIM_OPT_LEVEL};
    for (int i = 0; i < SPIM_COUNT(resolution); i++)
        if ((board->sample || !spim_scene_has(scene, resolution[i])) &&
            !copy_option(scene, board->sample ? board->sample : stored, resolution[i]))
            return false;

    spim_layout layout;
    double windows[SPIM_MAX_SHOWN][2];
    bool resolved = !spim_storyboard_layout(board, scene, &layout, NULL);
    for (int c = 0; c < layout.data_count && resolved; c++)
        for (int end = 0; end < 2; end++) windows[c][end] = layout.channels[c].window[end].number;
    resolved = resolved && !spim_scene_set_numbers(scene, "window", windows[0],
                                                   2 * (size_t)layout.data_count, NULL);
    spim_layout_clear(&layout);
    return resolved;
}

/* Arrays in memory all have one name, so it proves nothing. */
static bool has_named_inputs(const spim_scene *scene)
{
    for (int i = 0; i < scene->input_count; i++)
        if (strcmp(scene->inputs[i].path, SPIM_ARRAY_PATH) == 0) return false;
    const char *labels = spim_scene_text(scene, SPIM_OPT_LABELS);
    return !labels || strcmp(labels, SPIM_ARRAY_PATH) != 0;
}

bool spim_frame_file_is_done(const spim_frame_names *names, const spim_storyboard *board,
                             int64_t frame, const spim_scene *scene)
{
    char *path = spim_frame_name(names, frame), *found = NULL, *expected = NULL;
    spim_file *file = NULL;
    spim_scene *stored = NULL, *resolved = NULL;
    bool is_done = path && has_named_inputs(scene) && !spim_file_open(path, &file, NULL) &&
                   spim_png_is_whole(file) && !spim_png_read_scene(file, &found, NULL) &&
                   !spim_scene_from_json(found, NULL, &stored, NULL) &&
                   !spim_scene_copy(scene, &resolved, NULL) && resolve(board, resolved, stored) &&
                   !spim_scene_json_for(resolved, path, &expected, NULL) &&
                   strcmp(found, expected) == 0;
    spim_scene_destroy(resolved);
    spim_scene_destroy(stored);
    spim_file_close(file);
    free(expected);
    free(found);
    free(path);
    return is_done;
}
