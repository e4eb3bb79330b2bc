/* The formats that can be written, and the choice among them by the output's name. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error_scope.h"
#include "compute/context.h"
#include "formats/common/record.h"
#include "formats/replacing.h"
#include "formats/write/writer.h"
#include "os/path.h"
#include "source/files.h"

static const struct {
    const char *ending;
    spim_status (*write)(const spim_save_job *job, spim_error *err);
} writers[] = {{".ome.tif", spim_write_ome_tiff}, {".ome.tiff", spim_write_ome_tiff},
               {".tif", spim_write_imagej},       {".tiff", spim_write_imagej},
               {".zarr", spim_write_ome_zarr},    {".npy", spim_write_npy},
               {".nii", spim_write_nifti},        {".nii.gz", spim_write_nifti}};

uint32_t spim_save_color(const spim_source *source, int64_t channel)
{
    static const uint32_t usual[] = {0x00FF00, 0xFF00FF, 0x00BFFF, 0xFFD700};
    const char *own = source->channels[channel].info.color;
    if (own) return (uint32_t)strtoul(own + 1, NULL, 16);
    return source->info.shape.c > 1 ? usual[channel % SPIM_COUNT(usual)] : 0xFFFFFF;
}

static void add_loss(spim_builder *losses, bool is_lost, const char *what)
{
    if (is_lost) spim_builder_add(losses, "%s%s", losses->length ? ", " : "", what);
}

static bool is_mirrored(const spim_source *source)
{
    const spim_vec *column = source->world_from_voxel.column;
    return column[0].at[0] < 0 || column[1].at[1] < 0 || column[2].at[2] < 0;
}

/* All that a file of bare voxels drops. */
static void list_metadata(const spim_source *source, spim_builder *losses)
{
    const double *size_um = source->info.voxel_size_um;
    const spim_vec sides = spim_source_sides(source);
    const bool has_size = size_um[0] > 0 || size_um[1] > 0 || size_um[2] > 0;
    add_loss(losses, has_size, "the voxel size");
    add_loss(losses, !has_size && (sides.at[1] != sides.at[0] || sides.at[2] != sides.at[0]),
             "the voxels' proportions");
    add_loss(losses, source->position || !isnan(source->info.origin_um[0]), "the position");
    add_loss(losses, !spim_source_is_aligned(source) || is_mirrored(source), "the orientation");
    add_loss(losses, source->times, "the time stamps");
    add_loss(losses, !source->times && source->info.shape.t > 1 && source->info.time_interval_s > 0,
             "the time interval");
    bool has_names = false, has_colors = false, has_windows = false, has_labels = false;
    for (int64_t c = 0; c < source->info.shape.c; c++) {
        has_names |= spim_source_has_name(source, c);
        has_colors |= source->channels[c].info.color != NULL;
        has_windows |= spim_channel_has_window(&source->channels[c]);
        has_labels |= source->channels[c].is_labels;
    }
    add_loss(losses, has_names, "the channel names");
    add_loss(losses, has_colors, "the colours");
    add_loss(losses, has_windows, "the display ranges");
    add_loss(losses, has_labels, "being labels");
}

static spim_status warn_of_losses(const spim_save_job *job, bool is_bare, spim_error *err)
{
    enum { MOST_NAMED = 8 };
    const spim_source *source = job->source;
    const spim_names *others = &job->annexes->others;
    spim_builder losses = {0};
    if (is_bare) list_metadata(source, &losses);
    add_loss(&losses,
             is_bare ? source->padding.count > 0 : !spim_padding_fits_a_file(&source->padding),
             "which voxels are padding");
    add_loss(&losses,
             source->placements && (is_bare || source->info.shape.t * source->info.shape.c >
                                                   SPIM_RECORD_MOST_PLACEMENTS),
             "the registration of each channel and time point");
    for (int64_t i = 0; i < spim_min(others->count, MOST_NAMED); i++)
        add_loss(&losses, true, others->items[i]);
    if (others->count > MOST_NAMED)
        spim_builder_add(&losses, " and %" PRId64 " more", others->count - MOST_NAMED);
    char *list = spim_builder_finish(&losses);
    if (!list) return spim_fail_memory(err, "a message");
    if (*list)
        spim_log(job->logger, SPIM_LOG_WARNING, "'%s' does not keep all of '%s'; left behind: %s",
                 job->path, source->name, list);
    free(list);
    return SPIM_OK;
}

static void say_what_others_miss(const spim_save_job *job, bool holds_mirrors, bool holds_any_map)
{
    const spim_source *source = job->source;
    const bool is_held = holds_any_map || (spim_source_is_aligned(source) &&
                                           (holds_mirrors || !is_mirrored(source)));
    if (source->placements || !is_held)
        spim_log(job->logger, SPIM_LOG_WARNING,
                 "the format of '%s' has no field for the registration of '%s': spimray reads it "
                 "back, but other programs show the voxels as they are stored",
                 job->path, source->name);
}

/* Of the file that it is computed from. */
static bool is_an_unasked_first_series(const spim_source *source)
{
    while (source->input && !source->parts) source = source->input;
    return source->info.series_count > 1 && !source->opened_as.series && !source->series_was_chosen;
}

static int row_for(const char *path)
{
    int row = 0;
    while (row < SPIM_COUNT(writers) && !spim_path_ends_with(path, writers[row].ending)) row++;
    return row;
}

/* 0 for a version that is not written. */
static int zarr_format_of(const char *version)
{
    if (!version || strcmp(version, "0.4") == 0) return 2;
    return strcmp(version, "0.5") == 0 ? 3 : 0;
}

bool spim_save_is_shared(const char *path)
{
    return row_for(path) < SPIM_COUNT(writers) &&
           writers[row_for(path)].write == spim_write_ome_zarr;
}

spim_status spim_save_check_resume(const char *path, bool resumes, spim_error *err)
{
    if (!resumes || spim_save_is_shared(path)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "option 'resume': only an .ome.zarr can be resumed, and '%s' is none", path);
}

spim_status spim_save_check(const spim_source *source, const char *path,
                            const spim_save_params *params, spim_error *err)
{
    if (row_for(path) == SPIM_COUNT(writers))
        return spim_fail(
            err, SPIM_ERR_ARGUMENT,
            "cannot write '%s': name a volume .tif, .ome.tif, .ome.zarr, .nii, .nii.gz or .npy",
            path);
    if (!zarr_format_of(params->ome_zarr_version))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "option 'ome-zarr-version': '%.20s' is not 0.4 or 0.5",
                         params->ome_zarr_version);
    if (params->ome_zarr_version && writers[row_for(path)].write != spim_write_ome_zarr)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "option 'ome-zarr-version': '%s' is no .ome.zarr",
                         path);
    SPIM_TRY(spim_save_check_resume(path, params->resume, err));
    if (spim_path_is_url(path))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "cannot write '%s': give a path, not a URL", path);
    SPIM_TRY(spim_source_guard(source, path, err));
    if (spim_source_bytes(source) > INT64_MAX / 2)
        return spim_fail(err, SPIM_ERR_IO, "cannot write '%s': '%s' is too large for any file",
                         path, source->name);
    if (writers[row_for(path)].write != spim_write_ome_zarr) SPIM_TRY(spim_output_check(path, err));
    return spim_replacing_check_volume(path, params->overwrite, err);
}

spim_status spim_save(spim_context *ctx, const spim_source *source, const char *path,
                      const spim_save_params *params, const spim_fingerprint *fingerprint,
                      spim_error *err)
{
    const int row = row_for(path);
    spim_annexes annexes = {0};
    const spim_save_job job = {
        source,
        path,
        &ctx->logger,
        spim_progress_begin(params->progress, params->progress_user, "writing"),
        params->overwrite,
        &annexes,
        zarr_format_of(params->ome_zarr_version),
        &ctx->peers,
        fingerprint,
        params->resume};
    spim_status status =
        SPIM_IN_ERROR_SCOPE(spim_annexes_find(source, writers[row].write == spim_write_ome_zarr,
                                              &ctx->logger, &annexes, err),
                            err);
    if (!status) status = warn_of_losses(&job, writers[row].write == spim_write_npy, err);
    if (!status) status = writers[row].write(&job, err);
    if (!status && writers[row].write != spim_write_npy)
        say_what_others_miss(&job, writers[row].write == spim_write_ome_zarr,
                             writers[row].write == spim_write_nifti);
    if (!status && is_an_unasked_first_series(source))
        spim_log(&ctx->logger, SPIM_LOG_WARNING,
                 "only the first of the %d series is written; --series picks another",
                 source->info.series_count);
    spim_annexes_clear(&annexes);
    return status;
}
