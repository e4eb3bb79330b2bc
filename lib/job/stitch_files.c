/* A stitching's files: its positions or its fused volume, and its report. */
#include <stdlib.h>

#include "base/abi.h"
#include "base/error_scope.h"
#include "compute/context.h"
#include "formats/replacing.h"
#include "formats/tiles/tiles.h"
#include "formats/write/writer.h"
#include "job/stitching.h"
#include "os/path.h"
#include "scene/scene_json.h"
#include "source/files.h"

/* ---- Positions ---- */

typedef struct {
    const char *ending, *name;
    const spim_format_row *row; /* that reads such a file */
    spim_status (*text)(const spim_tile_layout *layout, const char *path, char **text,
                        spim_error *err);
} position_format;

/* NULL for the name of a volume. */
static const position_format *format_for(const char *path)
{
    static const position_format formats[] = {
        {".txt", "TileConfiguration", &spim_format_tile_configuration,
         spim_tile_configuration_text},
        {".xml", "BigDataViewer XML", &spim_format_bdv, spim_tile_xml_text}};
    for (int i = 0; i < SPIM_COUNT(formats); i++)
        if (spim_path_ends_with(path, formats[i].ending)) return &formats[i];
    return NULL;
}

/* A file's positions speak of its own voxels, before any deskew. */
static spim_status positions_text(const spim_stitching *self, const char *path, spim_logger *logger,
                                  char **text, spim_error *err)
{
    const spim_scene *scene = self->scene;
    const spim_sources *sources = &self->inputs.shown;
    if (scene->input_count > 1)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "cannot write '%s': each of the %d inputs holds tiles of its own; stitch "
                         "them one by one",
                         path, scene->input_count);
    spim_placed_tile *tiles = calloc((size_t)self->count, sizeof *tiles);
    if (!tiles) return spim_fail_memory(err, "the tiles");
    for (int i = 0; i < self->count; i++) {
        tiles[i] = (spim_placed_tile){spim_given_source(scene, sources, i),
                                      spim_layout_pose(scene, sources, i).map};
        spim_affine axes = tiles[i].map,
                    way = {.shift = spim_vec_move(spim_tile_shift_of(scene, i), 1,
                                                  spim_translation_of(scene, 0))};
        axes.shift = (spim_vec){{0}};
        tiles[i].shift = spim_affine_between(&axes, &way).shift;
        tiles[i].map.shift = spim_vec_move(tiles[i].map.shift, 1, way.shift);
    }
    const spim_tile_layout layout = {tiles, self->count,
                                     spim_layout_pose(scene, sources, 0).is_known[0], logger};
    const spim_status status = format_for(path)->text(&layout, path, text, err);
    free(tiles);
    return status ? spim_fail_within(err, status, "cannot write '%s'", path) : SPIM_OK;
}

static spim_status check_positions(const spim_stitching *self, const spim_stitch_outputs *outputs,
                                   spim_error *err)
{
    const char *path = outputs->result;
    const position_format *format = format_for(path);
    if (outputs->ome_zarr_version)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "option 'ome-zarr-version': '%s' is no .ome.zarr",
                         path);
    SPIM_TRY(spim_save_check_resume(path, outputs->resume, err));
    SPIM_TRY(spim_output_check(path, err));
    uint64_t bytes;
    SPIM_TRY(spim_output_replaces(path, &bytes, err));
    const spim_format_row *row = bytes ? spim_format_of_file(path) : format->row;
    if (!row || strcmp(row->name, format->row->name) != 0)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "cannot write '%s': it exists, and is no %s; choose another name", path,
                         format->name);
    SPIM_TRY(spim_replacing_check_volume(path, outputs->overwrite, err));
    char *text = NULL;
    const spim_status status = positions_text(self, path, &(spim_logger){0}, &text, err);
    free(text);
    return status;
}

static void warn_of_lost_options(const spim_stitching *self, const char *path)
{
    static const spim_option_id lost[] = {SPIM_OPT_VOXEL_SIZE, SPIM_OPT_DESKEW,     SPIM_OPT_FILTER,
                                          SPIM_OPT_PATTERN,    SPIM_OPT_INPUT_AXES, SPIM_OPT_RAW};
    const bool holds_size = format_for(path)->row == &spim_format_bdv &&
                            strcmp(self->firsts[0]->info.format, "bdv") != 0;
    if (spim_placement_skews(self->scene, &self->inputs.shown, 0))
        spim_log(&self->ctx->logger, SPIM_LOG_WARNING,
                 "the positions in '%s' hold for the deskewed tiles, as spimray shows them; other "
                 "programs show their raw planes",
                 path);
    for (int i = holds_size; i < SPIM_COUNT(lost); i++)
        if (spim_scene_has(self->scene, lost[i]))
            spim_log(&self->ctx->logger, SPIM_LOG_WARNING,
                     "'%s' holds only positions; give --%s again when you open it", path,
                     spim_options[lost[i]].option.name);
}

/* ---- The report ---- */

static json_t *number_or_null(double number)
{
    return isnan(number) ? json_null() : spim_json_number(round(number * 1e6) / 1e6);
}

static json_t *triple(const double at[3])
{
    return isnan(at[0]) ? json_null()
                        : json_pack("[ooo]", number_or_null(at[0]), number_or_null(at[1]),
                                    number_or_null(at[2]));
}

static json_t *in_voxels(const spim_affine *voxel_from_world, const double um[3])
{
    return triple(spim_affine_direction(voxel_from_world, (spim_vec){{um[0], um[1], um[2]}}).at);
}

/* NULL if memory runs out. */
static char *report_text(const spim_stitching *self)
{
    static const char *const states[] = {"used", "used in plane", "contradicted", "ambiguous",
                                         "unmatched"};
    const spim_sources *sources = &self->inputs.shown;
    const spim_affine first = spim_placement_of_finest(self->scene, sources, 0, 0, 0);
    const bool is_in_um = spim_layout_pose(self->scene, sources, 0).is_known[0];
    spim_affine back;
    spim_affine_invert(&first, &back);
    json_t *tiles = json_array(), *links = json_array();
    json_int_t used = 0;
    for (int64_t i = 0; i < self->count; i++) {
        const spim_stitch_tile *tile = &self->tiles[i].told;
        tiles = spim_json_appended(
            tiles,
            json_pack("{so sb so so so so}", "name", spim_json_text(tile->name), "registered",
                      tile->is_registered, "position", in_voxels(&back, tile->position_um), "shift",
                      in_voxels(&back, tile->shift_um), "position_um",
                      is_in_um ? triple(tile->position_um) : json_null(), "shift_um",
                      is_in_um ? triple(tile->shift_um) : json_null()));
    }
    for (int64_t i = 0; i < self->link_count; i++) {
        const spim_stitch_link *link = &self->told_links[i];
        used += spim_link_is_used(&self->links[i]);
        links = spim_json_appended(
            links,
            json_pack("{s[II] sb ss so so so so so}", "tiles", (json_int_t)link->tiles[0],
                      (json_int_t)link->tiles[1], "used", spim_link_is_used(&self->links[i]),
                      "state", states[link->state], "shift", in_voxels(&back, link->shift_um),
                      "shift_um", is_in_um ? triple(link->shift_um) : json_null(), "correlation",
                      number_or_null(link->correlation), "residual", number_or_null(link->residual),
                      "standard_error",
                      number_or_null(isnan(link->residual) ? NAN : self->links[i].measured.error)));
    }
    json_t *all = json_pack("{sI so so}", "links_used", used, "tiles", tiles, "links", links);
    char *text = all ? spim_json_indented(all) : NULL;
    json_decref(all);
    return text;
}

/* ---- Both ---- */

static spim_status guard(const spim_stitching *self, const char *path, spim_error *err)
{
    if (spim_path_is_url(path))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "cannot write '%s': give a path, not a URL", path);
    SPIM_TRY(spim_scene_guard_inputs(self->scene, path, SPIM_SAVES_RESULT, err));
    for (int64_t i = 0; i < self->count * self->scene->input_count; i++) {
        const spim_source *tile = self->inputs.shown.at[i];
        /* The series of one file know the same files. */
        if (i < self->scene->input_count || spim_source_unfiltered(tile)->operand)
            SPIM_TRY(spim_source_guard(tile, path, err));
    }
    return SPIM_OK;
}

static const spim_save_params *saving_of(const spim_stitch_outputs *outputs, spim_save_params *room)
{
    *room =
        *SPIM_SAVE_PARAMS(.progress = outputs->progress, .progress_user = outputs->progress_user,
                          .overwrite = outputs->overwrite,
                          .ome_zarr_version = outputs->ome_zarr_version, .resume = outputs->resume);
    return room;
}

static spim_status check(const spim_stitching *self, const spim_stitch_outputs *outputs,
                         spim_error *err)
{
    const char *result = outputs->result, *report = outputs->report;
    if (self->ctx->peers.rank) return SPIM_OK;
    if (!result && !report) return spim_fail(err, SPIM_ERR_ARGUMENT, "no output is named");
    if (result && report &&
        (spim_path_same_file(result, report) || spim_path_is_within(report, result)))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "'%s' is named for both the result and the report",
                         result);
    if (report) SPIM_TRY(guard(self, report, err));
    if (report) SPIM_TRY(spim_output_admit(report, SPIM_FILE_LINKS, err));
    if (!result) return SPIM_OK;
    SPIM_TRY(guard(self, result, err));
    if (format_for(result)) return check_positions(self, outputs, err);
    const spim_status status =
        spim_save_check(self->firsts[0], result, saving_of(outputs, &(spim_save_params){0}), err);
    if (status && err && strstr(err->message, "name a volume"))
        spim_format(err->message + strlen(err->message), sizeof err->message - strlen(err->message),
                    ", or the positions .txt or .xml");
    return status;
}

/* Takes the text, which is NULL if memory ran out. */
static spim_status write_text(spim_output *output, const char *path, char *text, spim_error *err)
{
    spim_status status =
        text ? spim_output_open(output, path, err) : spim_fail_memory(err, "a text");
    if (!status) status = spim_output_text(output, text, err);
    free(text);
    return status ? status : spim_output_finish(output, err);
}

static spim_status write_result(const spim_stitching *self, const spim_stitch_outputs *outputs,
                                spim_error *err)
{
    const char *path = outputs->result;
    if (!format_for(path)) {
        spim_source *fused;
        SPIM_TRY(spim_stitching_fuse(self, &fused, err));
        const spim_status status = spim_source_save(
            self->ctx, fused, path, saving_of(outputs, &(spim_save_params){0}), err);
        spim_source_destroy(fused);
        return status;
    }
    char *text = NULL;
    spim_output output = {0};
    SPIM_TRY(positions_text(self, path, &self->ctx->logger, &text, err));
    spim_status status = write_text(&output, path, text, err);
    if (!status) status = spim_output_publish(&output, err);
    if (!status) warn_of_lost_options(self, path);
    spim_output_close(&output);
    return status;
}

/* The report gets its name last. */
static spim_status write_all(const spim_stitching *self, const spim_stitch_outputs *outputs,
                             spim_error *err)
{
    if (self->ctx->peers.rank)
        return outputs->result && spim_save_is_shared(outputs->result)
                   ? write_result(self, outputs, err)
                   : SPIM_OK;
    spim_output report = {0};
    spim_status status =
        outputs->report ? write_text(&report, outputs->report, report_text(self), err) : SPIM_OK;
    if (!status && outputs->result) status = write_result(self, outputs, err);
    if (!status && outputs->report) status = spim_output_publish(&report, err);
    spim_output_close(&report);
    return status;
}

spim_status spim_stitching_save(const spim_stitching *stitching, const spim_stitch_outputs *outputs,
                                spim_error *err)
{
    SPIM_REQUIRE(stitching, err);
    spim_stitch_outputs own;
    SPIM_TRY(spim_params_read(&own, sizeof own, outputs, err));
    SPIM_TRY(SPIM_IN_ERROR_SCOPE(check(stitching, &own, err), err));
    return write_all(stitching, &own, err);
}

spim_status spim_stitch_to_files(spim_context *ctx, const spim_scene *scene,
                                 const spim_stitch_params *params,
                                 const spim_stitch_outputs *outputs, spim_stitching **out,
                                 spim_error *err)
{
    if (out) *out = NULL;
    SPIM_REQUIRE(ctx, err);
    SPIM_REQUIRE(scene, err);
    spim_stitch_outputs own;
    SPIM_TRY(spim_params_read(&own, sizeof own, outputs, err));
    spim_stitching *self = NULL;
    spim_status status =
        SPIM_IN_ERROR_SCOPE(spim_stitching_open(ctx, scene, params, &self, err), err);
    if (!status && outputs) status = SPIM_IN_ERROR_SCOPE(check(self, &own, err), err);
    if (!status) status = spim_stitching_register(self, err);
    if (!status && outputs) status = write_all(self, &own, err);
    if (status || !out)
        spim_stitching_destroy(self);
    else
        *out = self;
    return status;
}
