/* OME-Zarr 0.4, which the most programs read. Each level of the pyramid is made from the one
 * before, as it was written, so the source is read only once. */
#include <blosc.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "formats/replacing.h"
#include "formats/tree/tree.h"
#include "formats/write/ome_zarr.h"
#include "os/output_folder.h"
#include "os/thread.h"
#include "source/halved.h"
#include "source/patches.h"

enum { COARSEST_SIDE = 64, CHUNK_VOXELS = 1 << 20, CHUNK_PLANES = 64, COMPRESSION_LEVEL = 1 };
static const char compressor[] = "zstd";

typedef struct {
    const spim_save_job *job;
    spim_output_folder folder;
    spim_tree *tree; /* of that folder */
    spim_lock lock;

    /* The image in hand. */
    spim_zarr_pyramid pyramid;
    spim_key group;
    spim_patches *patches; /* by channel, of level 0 */
    int level;
    int64_t chunk[3];
    size_t chunk_bytes;
} zarr_writer;

/* Halves the finest-sampled axes first, so that voxels tend to cubes. Labels have as many levels as
 * their image, which `wanted` gives; it is 0 for that image. */
static void plan_levels(spim_zarr_pyramid *self, int wanted)
{
    const spim_source *source = self->source;
    spim_level level = {{0}, {1, 1, 1}};
    memcpy(level.size, spim_source_box(source).stop, sizeof level.size);
    for (;;) {
        self->levels[self->count++] = level;
        const int64_t longest = spim_max(spim_max(level.size[0], level.size[1]), level.size[2]);
        if (self->count == (wanted ? wanted : SPIM_MAX_LEVELS) ||
            (!wanted && longest <= (self->count > 1 ? COARSEST_SIDE : 1)))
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

/* Takes the text, which is NULL if memory ran out. */
static spim_status write_text(const zarr_writer *self, spim_key key, char *text, spim_error *err)
{
    spim_status status =
        text ? spim_output_folder_write(&self->folder, key.text, text, strlen(text), err)
             : spim_fail_memory(err, "a Zarr's metadata");
    free(text);
    return status;
}

static spim_status write_json(const zarr_writer *self, spim_key key, json_t *document,
                              spim_error *err)
{
    char *text = spim_json_indented(document);
    json_decref(document);
    return write_text(self, key, text, err);
}

static spim_status mark_group(const zarr_writer *self, const char *group, spim_error *err)
{
    return write_json(self, spim_key_in(group, ".zgroup"), json_pack("{s:i}", "zarr_format", 2),
                      err);
}

/* `scratch` has room for three rows of doubles. */
static void look_for_patches(zarr_writer *self, spim_region piece, spim_block voxels, void *scratch)
{
    const spim_source *source = self->pyramid.source;
    if (source->channels[piece.channel].is_labels || source->info.dtype >= SPIM_DTYPE_FLOAT32)
        return;
    const spim_patches part = spim_patches_in(source->info.dtype, voxels, piece.box, scratch);
    spim_lock_take(&self->lock);
    spim_patches_add(&self->patches[piece.channel], &part);
    spim_lock_give(&self->lock);
}

/* Pads the piece to a full chunk. One that is all zeros is left out, as that is the fill value. */
static spim_status write_chunk(void *user, spim_region piece, spim_block voxels, void *scratch,
                               spim_error *err)
{
    zarr_writer *self = user;
    const size_t size = spim_dtype_size(self->pyramid.source->info.dtype),
                 bytes = self->chunk_bytes;
    if (spim_block_is_clear(voxels, piece.box, size)) return SPIM_OK;
    if (!self->level) look_for_patches(self, piece, voxels, scratch);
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
    const spim_key key =
        spim_key_in(self->group.text, "%d/%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64,
                    self->level, piece.time, piece.channel, start[2] / chunk[2],
                    start[1] / chunk[1], start[0] / chunk[0]);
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
    SPIM_TRY(
        write_json(self, spim_key_in(self->group.text, "%d/.zarray", self->level), array, err));
    const spim_sink sink = {{chunk[0], chunk[1], chunk[2]},
                            2 * self->chunk_bytes + BLOSC_MAX_OVERHEAD +
                                3 * (size_t)chunk[0] * sizeof(double),
                            write_chunk,
                            self};
    return spim_stream_all(source, &sink, progress, err);
}

/* A source that it leaves in *out when it fails is the caller's. */
static spim_status read_back(const zarr_writer *self, int level, spim_source **out, spim_error *err)
{
    spim_chunked *array;
    SPIM_TRY(
        spim_tree_array(self->tree, spim_key_in(self->group.text, "%d", level).text, &array, err));
    spim_format(array->dims.letters, sizeof array->dims.letters, "TCZYX");
    SPIM_TRY(spim_chunked_source((spim_source_info){.name = self->job->path, .format = "zarr"},
                                 array, out, err));
    SPIM_TRY(spim_source_inherit(*out, self->pyramid.source, err));
    return spim_source_set_levels(*out, self->pyramid.levels, self->pyramid.count, level, err);
}

static spim_status write_coarser(zarr_writer *self, spim_progress progress, spim_error *err)
{
    const spim_zarr_pyramid *pyramid = &self->pyramid;
    spim_source *finer = NULL, *halved = NULL;
    spim_status status = read_back(self, self->level - 1, &finer, err);
    if (!status)
        status = spim_source_halved(finer, pyramid->source, pyramid->levels, self->level,
                                    pyramid->picks, &halved, err);
    if (!status) status = write_level(self, halved, progress, err);
    spim_source_destroy(halved);
    spim_source_destroy(finer);
    return status;
}

/* A mean of labels would be another label. */
static bool wants_picks(const zarr_writer *self, int64_t channel)
{
    const spim_source *source = self->pyramid.source;
    const spim_patches *patches = &self->patches[channel];
    if (source->channels[channel].is_labels || source->info.dtype == SPIM_DTYPE_BOOL) return true;
    if (!spim_patches_are_labels(patches, source->info.dtype)) return false;
    if (patches->steps)
        spim_log(self->job->logger, patches->value_count > 2 ? SPIM_LOG_WARNING : SPIM_LOG_NOTE,
                 "channel %d of '%s' looks like labels or a mask, so its pyramid holds picked "
                 "voxels, not means",
                 (int)channel, source->name);
    return true;
}

static spim_status write_levels(zarr_writer *self, spim_progress whole, spim_error *err)
{
    const spim_zarr_pyramid *pyramid = &self->pyramid;
    const spim_source *source = pyramid->source;
    double all = 0;
    for (int i = 0; i < pyramid->count; i++)
        all += (double)spim_size_product(pyramid->levels[i].size);
    spim_progress progress = whole;
    progress.to = whole.from;
    for (self->level = 0; self->level < pyramid->count; self->level++) {
        progress.from = progress.to;
        progress.to += (whole.to - whole.from) *
                       (double)spim_size_product(pyramid->levels[self->level].size) / all;
        SPIM_TRY(self->level ? write_coarser(self, progress, err)
                             : write_level(self, source, progress, err));
        for (int64_t c = 0; !self->level && c < source->info.shape.c; c++)
            pyramid->picks[c] = wants_picks(self, c);
    }
    return SPIM_OK;
}

/* The store's own image comes first, with `labels` NULL. */
static spim_status write_image(zarr_writer *self, const spim_label_image *labels,
                               spim_progress progress, spim_error *err)
{
    const spim_source *source = labels ? labels->source : self->job->source;
    const size_t channels = (size_t)source->info.shape.c;
    const int levels = self->pyramid.count;
    self->pyramid = (spim_zarr_pyramid){source, labels, .picks = calloc(channels, sizeof(bool))};
    self->group = spim_key_in(labels ? "labels" : "", "%s", labels ? labels->name : "");
    self->patches = calloc(channels, sizeof *self->patches);
    plan_levels(&self->pyramid, levels);
    spim_source *finest = NULL;
    char *attributes = NULL;
    spim_status status = self->patches && self->pyramid.picks ? write_levels(self, progress, err)
                                                              : spim_fail_memory(err, "a pyramid");
    if (!status) status = read_back(self, 0, &finest, err);
    if (!status) status = spim_zarr_attributes(&self->pyramid, finest, progress, &attributes, err);
    if (!status)
        status = write_text(self, spim_key_in(self->group.text, ".zattrs"), attributes, err);
    spim_source_destroy(finest);
    free(self->patches);
    free(self->pyramid.picks);
    return status ? status : mark_group(self, self->group.text, err);
}

static spim_status write_images(zarr_writer *self, spim_error *err)
{
    const spim_annexes *annexes = self->job->annexes;
    for (int64_t i = 0; i <= annexes->count; i++)
        SPIM_TRY(write_image(self, i ? &annexes->labels[i - 1] : NULL,
                             spim_progress_share(self->job->progress, i, annexes->count + 1), err));
    if (!annexes->count) return SPIM_OK;
    json_t *names = json_array();
    for (int64_t i = 0; i < annexes->count; i++)
        names = spim_json_appended(names, spim_json_text(annexes->labels[i].name));
    SPIM_TRY(write_json(self, spim_key_in("labels", ".zattrs"), json_pack("{s:o}", "labels", names),
                        err));
    return mark_group(self, "labels", err);
}

spim_status spim_write_ome_zarr(const spim_save_job *job, spim_error *err)
{
    zarr_writer self = {job};
    spim_lock_init(&self.lock);
    spim_cache cache;
    spim_cache_init(&cache);

    spim_status status = spim_output_folder_open(&self.folder, job->path, err);
    if (!status)
        status = spim_tree_open(spim_zarr_start, self.folder.temporary, &cache, (spim_interrupt){0},
                                &self.tree, err);
    if (!status) status = write_images(&self, err);
    spim_tree_close(self.tree);
    spim_lock_destroy(&self.lock);
    spim_cache_clear(&cache);
    /* Another job may have taken the name meanwhile, or added to the store. */
    if (!status) status = spim_replacing_check_volume(job->path, job->overwrite, err);
    if (!status) status = spim_output_folder_publish(&self.folder, err);
    spim_output_folder_close(&self.folder);
    return status;
}
