/* OME-Zarr 0.4, which the most programs read. Each level of the pyramid is made from the one
 * before, as it was written, so the source is read only once. */
#include <blosc.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/output_folder.h"
#include "formats/replacing.h"
#include "formats/tree/tree.h"
#include "formats/write/writer.h"
#include "source/halved.h"

enum { COARSEST_SIDE = 64, CHUNK_VOXELS = 1 << 20, CHUNK_PLANES = 64, COMPRESSION_LEVEL = 1 };
static const char compressor[] = "zstd";

typedef struct {
    const spim_save_job *job;
    spim_output_folder folder;
    spim_level levels[SPIM_MAX_LEVELS];
    int count, level;
    int64_t chunk[3];
    size_t chunk_bytes;
    bool keeps_maxima;
} zarr_writer;

/* Halves the finest-sampled axes first, so that voxels tend to cubes. */
static void plan_levels(zarr_writer *self)
{
    const spim_source *source = self->job->source;
    spim_level level = {{0}, {1, 1, 1}};
    memcpy(level.size, spim_source_box(source).stop, sizeof level.size);
    for (;;) {
        self->levels[self->count++] = level;
        const int64_t longest = spim_max(spim_max(level.size[0], level.size[1]), level.size[2]);
        if (longest <= (self->count > 1 ? COARSEST_SIDE : 1) || self->count == SPIM_MAX_LEVELS)
            return;
        double sides[3], finest = INFINITY;
        for (int axis = 0; axis < 3; axis++) {
            sides[axis] =
                spim_vec_length(source->world_from_voxel.column[axis]) * level.factor[axis];
            if (level.size[axis] > 1) finest = fmin(finest, sides[axis]);
        }
        /* Viewers expect x and y to shrink together, and at each level. */
        for (int axis = 0; axis < 3; axis++) {
            if (level.size[axis] == 1 || (axis == 2 && sides[axis] > finest * sqrt(2))) continue;
            level.size[axis] = spim_ceil_div(level.size[axis], 2);
            level.factor[axis] *= 2;
        }
    }
}

static spim_status write_json(const zarr_writer *self, const char *key, json_t *document,
                              spim_error *err)
{
    char *text = spim_json_indented(document);
    json_decref(document);
    spim_status status = text
                             ? spim_output_folder_write(&self->folder, key, text, strlen(text), err)
                             : spim_fail_memory(err, "a Zarr's metadata");
    free(text);
    return status;
}

/* Without a pixel size, lengths have no unit and are the voxels' proportions. */
static json_t *dataset_json(const zarr_writer *self, int index)
{
    const spim_source *source = self->job->source;
    const double interval = source->info.time_interval_s, *factor = self->levels[index].factor;
    double scale[3], shift[3];
    for (int axis = 0; axis < 3; axis++) {
        double side = source->info.voxel_size_um[axis];
        if (side == 0) side = spim_vec_length(source->world_from_voxel.column[axis]);
        scale[axis] = side * factor[axis];
        shift[axis] = side * (factor[axis] - 1) / 2;
    }
    return json_pack("{s:s, s:[{s:s, s:[f, f, f, f, f]}, {s:s, s:[f, f, f, f, f]}]}", "path",
                     spim_key_in("", "%d", index).text, "coordinateTransformations", "type",
                     "scale", "scale", interval > 0 ? interval : 1.0, 1.0, scale[2], scale[1],
                     scale[0], "type", "translation", "translation", 0.0, 0.0, shift[2], shift[1],
                     shift[0]);
}

/* The format "s*" would also leave out a unit that there is no memory for. */
static json_t *axis_json(char name, const char *type, const char *unit)
{
    return json_pack(unit ? "{s:s#, s:s, s:s}" : "{s:s#, s:s}", "name", &name, 1, "type", type,
                     "unit", unit);
}

static json_t *pyramid_json(const zarr_writer *self)
{
    const spim_source_info *info = &self->job->source->info;
    json_t *axes =
        json_pack("[o, o]", axis_json('t', "time", info->time_interval_s > 0 ? "second" : NULL),
                  axis_json('c', "channel", NULL));
    for (int axis = 2; axis >= 0; axis--)
        axes = spim_json_appended(
            axes,
            axis_json("xyz"[axis], "space", info->voxel_size_um[axis] > 0 ? "micrometer" : NULL));
    json_t *datasets = json_array();
    for (int i = 0; i < self->count; i++)
        datasets = spim_json_appended(datasets, dataset_json(self, i));
    return json_pack("{s:s, s:s, s:s, s:o, s:o}", "version", "0.4", "name", "image", "type",
                     self->keeps_maxima ? "max" : "mean", "axes", axes, "datasets", datasets);
}

/* The format demands a colour and a window for each channel. A made-up colour is marked, so that
 * reading it back changes no picture. The window is the range of time point 0. */
static spim_status channels_json(const spim_save_job *job, spim_source *finest, json_t **channels,
                                 spim_error *err)
{
    const spim_source *source = job->source;
    static const char *const usual[] = {"#00ff00", "#ff00ff", "#00bfff", "#ffd700"};
    for (int64_t c = 0; c < source->info.shape.c; c++) {
        spim_stats stats = {sizeof stats};
        SPIM_TRY(
            spim_source_stats(finest,
                              SPIM_READ_PARAMS(.channel = c, .progress = job->progress.callback,
                                               .progress_user = job->progress.user),
                              &stats, err));
        const double low = isnan(stats.min) ? 0 : stats.min,
                     high = stats.max > low ? stats.max : low + 1;
        const spim_channel_info *channel = &source->channels[c].info;
        const char *color = source->info.shape.c > 1 ? usual[c % SPIM_COUNT(usual)] : "#ffffff";
        *channels = spim_json_appended(
            *channels,
            json_pack("{s:s, s:s, s:o*, s:b, s:{s:f, s:f, s:f, s:f}}", "label", channel->name,
                      "color", (channel->color ? channel->color : color) + 1, "color_is_default",
                      channel->color ? NULL : json_true(), "active", true, "window", "min",
                      fmin(low, 0), "max", high, "start", low, "end", high));
    }
    return SPIM_OK;
}

static spim_status write_group(const zarr_writer *self, spim_source *finest, spim_error *err)
{
    json_t *channels = json_array();
    spim_status status = channels_json(self->job, finest, &channels, err);
    if (!status)
        status = write_json(self, ".zattrs",
                            json_pack("{s:[o], s:{s:s, s:O, s:{s:s}}}", "multiscales",
                                      pyramid_json(self), "omero", "version", "0.4", "channels",
                                      channels, "rdefs", "model", "color"),
                            err);
    json_decref(channels);
    return status ? status : write_json(self, ".zgroup", json_pack("{s:i}", "zarr_format", 2), err);
}

/* Pads the piece to a full chunk. One that is all zeros is left out, as that is the fill value. */
static spim_status write_chunk(void *user, spim_region piece, spim_block voxels, void *scratch,
                               spim_error *err)
{
    const zarr_writer *self = user;
    const size_t size = spim_dtype_size(self->job->source->info.dtype), bytes = self->chunk_bytes;
    if (spim_block_is_clear(voxels, piece.box, size)) return SPIM_OK;
    const int64_t *start = piece.box.start, *chunk = self->chunk;
    const spim_block full = spim_block_dense(
        memset(scratch, 0, bytes), (spim_box){.stop = {chunk[0], chunk[1], chunk[2]}}, size);
    for (int64_t z = 0; z < spim_box_side(piece.box, 2); z++)
        for (int64_t y = 0; y < spim_box_side(piece.box, 1); y++)
            memcpy(spim_block_row(full, y, z), spim_block_row(voxels, y, z),
                   (size_t)spim_box_side(piece.box, 0) * size);

    char *packed = full.data + bytes;
    const int length = blosc_compress_ctx(COMPRESSION_LEVEL, BLOSC_SHUFFLE, size, bytes, full.data,
                                          packed, bytes + BLOSC_MAX_OVERHEAD, compressor, 0, 1);
    if (length <= 0)
        return spim_fail(err, SPIM_ERR_IO, "cannot write '%s': this Blosc cannot compress with %s",
                         self->job->path, compressor);
    const spim_key key = spim_key_in(
        "", "%d/%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64, self->level, piece.time,
        piece.channel, start[2] / chunk[2], start[1] / chunk[1], start[0] / chunk[0]);
    return spim_output_folder_write(&self->folder, key.text, packed, (size_t)length, err);
}

static spim_status write_level(zarr_writer *self, const spim_source *source, spim_progress progress,
                               spim_error *err)
{
    const spim_axes *shape = &source->info.shape;
    int64_t *chunk = self->chunk, side = 1;
    chunk[2] = spim_min(shape->z, CHUNK_PLANES);
    while (4 * side * side * chunk[2] <= CHUNK_VOXELS) side *= 2;
    chunk[1] = spim_min(shape->y, side);
    chunk[0] = spim_min(shape->x, side);
    self->chunk_bytes = spim_size_product(chunk) * spim_dtype_size(source->info.dtype);

    json_t *array = json_pack(
        "{s:i, s:[I, I, I, I, I], s:[i, i, I, I, I], s:s, s:o, s:s, s:n, s:s, s:{s:s, s:s, s:i, "
        "s:i, s:i}}",
        "zarr_format", 2, "shape", (json_int_t)shape->t, (json_int_t)shape->c, (json_int_t)shape->z,
        (json_int_t)shape->y, (json_int_t)shape->x, "chunks", 1, 1, (json_int_t)chunk[2],
        (json_int_t)chunk[1], (json_int_t)chunk[0], "dtype",
        spim_stored_code(source->info.dtype).text, "fill_value",
        source->info.dtype == SPIM_DTYPE_BOOL ? json_false() : json_integer(0), "order", "C",
        "filters", "dimension_separator", "/", "compressor", "id", "blosc", "cname", compressor,
        "clevel", COMPRESSION_LEVEL, "shuffle", BLOSC_SHUFFLE, "blocksize", 0);
    SPIM_TRY(write_json(self, spim_key_in("", "%d/.zarray", self->level).text, array, err));
    const spim_sink sink = {{chunk[0], chunk[1], chunk[2]},
                            2 * self->chunk_bytes + BLOSC_MAX_OVERHEAD,
                            write_chunk,
                            self};
    return spim_stream_all(source, &sink, progress, err);
}

static spim_status read_back(const zarr_writer *self, spim_tree *tree, int level, spim_source **out,
                             spim_error *err)
{
    spim_chunked *array;
    SPIM_TRY(spim_tree_array(tree, spim_key_in("", "%d", level).text, &array, err));
    spim_format(array->dims.letters, sizeof array->dims.letters, "TCZYX");
    return spim_chunked_source((spim_source_info){.name = self->job->path, .format = "zarr"}, array,
                               out, err);
}

static spim_status write_levels(zarr_writer *self, spim_tree *tree, spim_error *err)
{
    double all = 0;
    for (int i = 0; i < self->count; i++) all += (double)spim_size_product(self->levels[i].size);
    spim_progress progress = self->job->progress;
    progress.to = 0;
    spim_source *written = NULL;
    spim_status status = SPIM_OK;
    for (; self->level < self->count && !status; self->level++) {
        progress.from = progress.to;
        progress.to += (double)spim_size_product(self->levels[self->level].size) / all;
        spim_source *halved = NULL;
        if (written)
            status = spim_source_halved(written, self->levels[self->level].size, self->keeps_maxima,
                                        &halved, err);
        if (!status)
            status = write_level(self, written ? halved : self->job->source, progress, err);
        spim_source_destroy(halved);
        spim_source_destroy(written);
        written = NULL;
        if (!status) status = read_back(self, tree, self->level, &written, err);
    }
    spim_source_destroy(written);
    written = NULL;
    if (!status) status = read_back(self, tree, 0, &written, err);
    if (!status) status = write_group(self, written, err);
    spim_source_destroy(written);
    return status;
}

spim_status spim_write_ome_zarr(const spim_save_job *job, spim_error *err)
{
    /* A mean of labels would be another label. */
    const spim_dtype dtype = job->source->info.dtype;
    zarr_writer self = {job,
                        .keeps_maxima = dtype == SPIM_DTYPE_BOOL || dtype == SPIM_DTYPE_UINT32};
    for (int64_t c = 0; c < job->source->info.shape.c; c++)
        self.keeps_maxima |= job->source->channels[c].is_labels;
    plan_levels(&self);

    spim_cache cache;
    spim_cache_init(&cache);
    spim_tree *tree = NULL;
    spim_status status = spim_output_folder_open(&self.folder, job->path, err);
    if (!status)
        status = spim_tree_open(spim_zarr_start, self.folder.temporary, &cache, (spim_interrupt){0},
                                &tree, err);
    if (!status) status = write_levels(&self, tree, err);
    spim_tree_close(tree);
    spim_cache_clear(&cache);
    /* Another job may have taken the name meanwhile, or added to the store. */
    if (!status) status = spim_replacing_check_volume(job->path, job->overwrite, err);
    if (!status) status = spim_output_folder_publish(&self.folder, err);
    spim_output_folder_close(&self.folder);
    return status;
}
