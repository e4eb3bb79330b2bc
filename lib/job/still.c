/* One picture to its files. */
#include "job/still.h"

#include <stdlib.h>

#include "base/abi.h"
#include "base/error_scope.h"
#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "formats/png.h"
#include "formats/replacing.h"
#include "formats/tiff_write.h"
#include "os/path.h"
#include "render/renderer.h"
#include "scene/scene_json.h"
#include "source/files.h"

typedef struct output_row {
    const char *name;
    size_t path_at; /* in spim_outputs */
    spim_file_kind kind;
    spim_layer layer;
    /* NULL for the picture, which takes long enough to report progress. */
    spim_status (*write)(const struct output_row *row, const spim_frame *frame, spim_output *output,
                         spim_error *err);
} output_row;

spim_status spim_frame_write_png(const spim_frame *frame, const char *link, spim_output *output,
                                 spim_progress progress, spim_error *err)
{
    const spim_frame_info *info = spim_frame_describe(frame);
    char *scene;
    SPIM_TRY(spim_scene_json_for(spim_frame_scene(frame), output->path, &scene, err));
    spim_png_picture picture = {spim_frame_pixels(frame), info->width, info->height, info->bits,
                                info->transparent,        scene,       link,         progress};
    spim_status status = spim_png_write(output, &picture, err);
    free(scene);
    return status;
}

static spim_status write_layer(const output_row *row, const spim_frame *frame, spim_output *output,
                               spim_error *err)
{
    const spim_frame_info *info = spim_frame_describe(frame);
    spim_float_pages pages = {spim_frame_layer(frame, row->layer, 0),
                              info->width,
                              info->height,
                              info->channels * (row->layer == SPIM_LAYER_NORMALS ? 3 : 1),
                              {info->pixel_size[0], info->pixel_size[1]},
                              info->calibrated};
    if (!pages.values)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "cannot write '%s': the frame was rendered without its %s layer",
                         output->path, row->name);
    return spim_tiff_write_floats(output, &pages, err);
}

spim_status spim_frame_write_report(const spim_frame *frame, spim_output *output, spim_error *err)
{
    const spim_frame_info *info = spim_frame_describe(frame);
    json_t *windows = json_array();
    for (const double *window = info->windows; window < info->windows + 2 * (size_t)info->channels;
         window += 2)
        windows = spim_json_appended(
            windows, json_pack("[o, o]", spim_json_number(window[0]), spim_json_number(window[1])));
    json_t *report = json_pack("{s:o, s:[i, i], s:o, s:[I, I, I], s:I, s:o}", "device",
                               spim_json_text(info->device), "size", info->width, info->height,
                               "pixel_size", spim_json_number(info->pixel_size[0]), "reduction",
                               (json_int_t)info->reduction[0], (json_int_t)info->reduction[1],
                               (json_int_t)info->reduction[2], "peak_device_bytes",
                               (json_int_t)info->peak_device_bytes, "windows", windows);
    char *text = spim_json_document(report);
    spim_status status =
        text ? spim_output_text(output, text, err) : spim_fail_memory(err, "a report");
    free(text);
    json_decref(report);
    return status;
}

static spim_status write_report(const output_row *row, const spim_frame *frame, spim_output *output,
                                spim_error *err)
{
    (void)row;
    return spim_frame_write_report(frame, output, err);
}

static spim_status write_scene(const output_row *row, const spim_frame *frame, spim_output *output,
                               spim_error *err)
{
    (void)row;
    return spim_scene_write(spim_frame_scene(frame), output, err);
}

static const output_row rows[SPIM_OUTPUT_KINDS] = {
    {"picture", offsetof(spim_outputs, picture), SPIM_FILE_PICTURE, 0, NULL},
    {"values", offsetof(spim_outputs, values), SPIM_FILE_LAYER, SPIM_LAYER_VALUES, write_layer},
    {"depth", offsetof(spim_outputs, depth), SPIM_FILE_LAYER, SPIM_LAYER_DEPTH, write_layer},
    {"normals", offsetof(spim_outputs, normals), SPIM_FILE_LAYER, SPIM_LAYER_NORMALS, write_layer},
    {"report", offsetof(spim_outputs, report), SPIM_FILE_REPORT, 0, write_report},
    {"scene", offsetof(spim_outputs, scene), SPIM_FILE_SCENE, 0, write_scene},
};

static const char *path_of(const spim_outputs *outputs, int row)
{
    return *(const char *const *)((const char *)outputs + rows[row].path_at);
}

const char **spim_outputs_path(spim_outputs *outputs, int index)
{
    return (const char **)((char *)outputs + rows[index].path_at);
}

/* A file named as another format would not open in the program that the name calls up. */
static spim_status check_extension(const output_row *row, const char *path, spim_error *err)
{
    const char *extension = spim_path_extension(path);
    bool is_tiff = spim_same_word(extension, ".tif") || spim_same_word(extension, ".tiff");
    if (!row->write && *extension && !spim_same_word(extension, ".png"))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "cannot write '%s': a picture is a PNG, so name it .png%s", path,
                         is_tiff ? "; --values writes a TIFF" : "");
    if (row->layer && *extension && !is_tiff)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "cannot write '%s': the %s layer is a TIFF, so name it .tif", path,
                         row->name);
    return SPIM_OK;
}

static spim_status check_names(const spim_scene *scene, const spim_outputs *outputs,
                               spim_error *err)
{
    int wanted = 0;
    for (int i = 0; i < SPIM_COUNT(rows); i++) {
        const char *path = path_of(outputs, i);
        if (!path) continue;
        wanted++;
        SPIM_TRY(spim_scene_guard_inputs(
            scene, path, rows[i].write == write_scene ? SPIM_SAVES_SCENE : SPIM_SAVES_RESULT, err));
        SPIM_TRY(check_extension(&rows[i], path, err));
        SPIM_TRY(spim_replacing_check(path, rows[i].kind, err));
        for (int j = 0; j < i; j++)
            if (path_of(outputs, j) && spim_path_same_file(path, path_of(outputs, j)))
                return spim_fail(err, SPIM_ERR_ARGUMENT, "'%s' is named for both the %s and the %s",
                                 path, rows[j].name, rows[i].name);
    }
    return wanted ? SPIM_OK : spim_fail(err, SPIM_ERR_ARGUMENT, "no output is named");
}

spim_status spim_outputs_check_names(const spim_scene *scene, const spim_outputs *outputs,
                                     spim_error *err)
{
    return SPIM_IN_ERROR_SCOPE(check_names(scene, outputs, err), err);
}

spim_status spim_frame_save(const spim_frame *frame, const spim_outputs *outputs, spim_error *err)
{
    SPIM_REQUIRE(frame, err);
    spim_outputs own;
    SPIM_TRY(spim_params_read(&own, sizeof own, outputs, err));
    SPIM_TRY(spim_outputs_check_names(spim_frame_scene(frame), &own, err));

    spim_progress progress = spim_progress_begin(own.progress, own.progress_user, "writing");
    spim_output files[SPIM_COUNT(rows)] = {{0}};
    int wanted = 0, written = 0;
    for (int i = 0; i < SPIM_COUNT(rows); i++) wanted += path_of(&own, i) != NULL;
    spim_status status = SPIM_OK;
    for (int i = 0; i < SPIM_COUNT(rows) && !status; i++) {
        if (!path_of(&own, i)) continue;
        status = spim_output_open(&files[i], path_of(&own, i), err);
        spim_progress share = spim_progress_share(progress, written++, wanted);
        if (!status)
            status = rows[i].write ? rows[i].write(&rows[i], frame, &files[i], err)
                                   : spim_frame_write_png(frame, NULL, &files[i], share, err);
        if (!status) status = spim_output_finish(&files[i], err);
        if (!status) status = spim_progress_report(share, 1, err);
    }
    for (int i = 0; i < SPIM_COUNT(rows); i++) {
        if (!status) status = spim_output_publish(&files[i], err);
        spim_output_close(&files[i]);
    }
    return status;
}

spim_status spim_desc_guard_sources(const spim_render_desc *desc, const char *path, spim_error *err)
{
    for (int i = 0; spim_desc_source(desc, i); i++)
        SPIM_TRY(spim_source_guard(spim_desc_source(desc, i), path, err));
    return SPIM_OK;
}

static spim_status guard_sources(spim_renderer *renderer, const spim_scene *scene,
                                 const spim_outputs *outputs, spim_error *err)
{
    spim_render_desc desc = {0};
    spim_status status = spim_renderer_describe(
        renderer, scene, spim_progress_begin(outputs->progress, outputs->progress_user, "opening"),
        &desc, err);
    for (int i = 0; i < SPIM_COUNT(rows) && !status; i++)
        if (path_of(outputs, i)) status = spim_desc_guard_sources(&desc, path_of(outputs, i), err);
    spim_desc_clear(&desc);
    return status;
}

spim_status spim_render_to_files(spim_renderer *renderer, const spim_scene *scene,
                                 const spim_outputs *outputs, spim_error *err)
{
    SPIM_REQUIRE(renderer, err);
    SPIM_REQUIRE(scene, err);
    spim_outputs own;
    SPIM_TRY(spim_params_read(&own, sizeof own, outputs, err));
    SPIM_TRY(spim_outputs_check_names(scene, &own, err));
    unsigned layers = 0;
    for (int i = 0; i < SPIM_COUNT(rows); i++) {
        if (!path_of(&own, i)) continue;
        SPIM_TRY(spim_output_check(path_of(&own, i), err));
        layers |= rows[i].layer;
    }
    SPIM_TRY(guard_sources(renderer, scene, &own, err));

    spim_frame *frame;
    SPIM_TRY(spim_render(renderer, scene,
                         SPIM_RENDER_PARAMS(.layers = layers, .flags = SPIM_RENDER_ONCE,
                                            .progress = own.progress,
                                            .progress_user = own.progress_user),
                         &frame, err));
    spim_status status = spim_frame_save(frame, outputs, err);
    spim_frame_destroy(frame);
    return status;
}
