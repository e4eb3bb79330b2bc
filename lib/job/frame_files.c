#include "job/frame_files.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/replacing.h"
#include "job/frame_link.h"
#include "job/still.h"
#include "os/path.h"
#include "os/system.h"
#include "render/renderer.h"
#include "scene/scene_json.h"

static spim_status check_frame(const spim_frame_files *files, int64_t frame, spim_error *err)
{
    const spim_movie_plan *plan = files->plan;
    char *path = spim_frame_name(&files->names, frame);
    spim_status status = path ? spim_scene_guard_inputs(plan->scene, path, SPIM_SAVES_RESULT, err)
                              : spim_fail_memory(err, "a path");
    if (!status && frame == plan->params.shard) status = spim_output_make_folder(path, err);
    if (!status) status = spim_replacing_check(path, SPIM_FILE_PICTURE, err);
    if (!status && frame == plan->params.shard) {
        spim_claims_sweep(path, files->job);
        status = spim_output_check(path, err);
    }
    free(path);
    return status;
}

spim_status spim_frame_files_check(spim_frame_files *files, spim_error *err)
{
    const spim_movie_plan *plan = files->plan;
    spim_format(files->job, sizeof files->job, "shard %" PRId64 " %s", plan->params.shard,
                spim_path_name(files->names.before));
    for (int64_t frame = plan->params.shard; frame < plan->frames; frame += plan->params.shards)
        SPIM_TRY(check_frame(files, frame, err));
    char *next = spim_frame_name(&files->names, plan->frames);
    if (next && spim_path_exists(next))
        spim_log(
            &plan->renderer->logger, SPIM_LOG_WARNING,
            "'%s' and any after it are left from a longer movie; 'spimray encode' leaves them out",
            next);
    free(next);
    return SPIM_OK;
}

static spim_status write_frame(void *user, spim_work_item item, spim_error *err)
{
    const spim_frame_files *files = user;
    char *path = spim_frame_name(&files->names, item.number);
    if (!path) return spim_fail_memory(err, "a path");
    spim_output output = {0};
    spim_frame_link link;
    spim_status status = spim_frame_link_make(files->plan, item.number, path, &link, err);
    if (!status) status = spim_output_open_in_job(&output, path, files->job, err);
    if (!status)
        status = spim_frame_write_png(item.owner, spim_frame_link_text(link).text, &output,
                                      (spim_progress){0}, err);
    status = spim_output_conclude(&output, status, err);
    free(path);
    return status;
}

spim_status spim_frame_files_start(spim_frame_files *files, spim_work_queue **out, spim_error *err)
{
    const int *size = files->plan->grid.size;
    uint64_t bytes = (uint64_t)size[0] * (uint64_t)size[1] * 4;
    return spim_work_queue_start((spim_work_queue_task){spim_os_cores(), bytes, write_frame, files},
                                 out, err);
}
