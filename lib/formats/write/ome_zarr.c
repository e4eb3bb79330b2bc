/* OME-Zarr 0.4 or 0.5. Each level of the pyramid is made from the one before, as it was written, so
 * the source is read only once. */
#include <stdlib.h>

#include "base/error_scope.h"
#include "base/json.h"
#include "formats/tree/tree.h"
#include "formats/write/ome_zarr.h"
#include "formats/write/zarr.h"
#include "source/halved.h"

enum { COARSEST_SIDE = 64 };

typedef struct {
    const spim_save_job *job;
    spim_draft draft;
    spim_tree *tree; /* of that draft */

    /* The image in hand. */
    spim_zarr_pyramid pyramid;
    spim_key group;
    int level;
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

static spim_status write_level(zarr_writer *self, const spim_source *source, spim_progress progress,
                               spim_error *err)
{
    return spim_zarr_write_array(&self->draft,
                                 spim_key_in(self->group.text, "%d", self->level).text, source,
                                 self->level ? NULL : self->pyramid.summaries, progress, err);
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
    const spim_patches *patches = &self->pyramid.summaries[channel].patches;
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
    self->pyramid = (spim_zarr_pyramid){source, labels, self->job->zarr_format,
                                        .picks = calloc(channels, sizeof(bool)),
                                        calloc(channels, sizeof(spim_summary))};
    self->group = spim_key_in(labels ? "labels" : "", "%s", labels ? labels->name : "");
    plan_levels(&self->pyramid, levels);
    spim_status status = self->pyramid.summaries && self->pyramid.picks
                             ? write_levels(self, progress, err)
                             : spim_fail_memory(err, "a pyramid");
    if (!status && !self->job->team->rank)
        status = spim_zarr_write_group(&self->draft, self->group.text,
                                       spim_zarr_attributes(&self->pyramid), err);
    free(self->pyramid.summaries);
    free(self->pyramid.picks);
    return status;
}

static spim_status write_images(zarr_writer *self, spim_error *err)
{
    const spim_annexes *annexes = self->job->annexes;
    for (int64_t i = 0; i <= annexes->count; i++)
        SPIM_TRY(write_image(self, i ? &annexes->labels[i - 1] : NULL,
                             spim_progress_share(self->job->progress, i, annexes->count + 1), err));
    if (!annexes->count || self->job->team->rank) return SPIM_OK;
    json_t *names = json_array();
    for (int64_t i = 0; i < annexes->count; i++)
        names = spim_json_appended(names, spim_json_text(annexes->labels[i].name));
    char *attributes = spim_ngff_text(json_pack("{s:o}", "labels", names), self->job->zarr_format);
    return spim_zarr_write_group(&self->draft, "labels", attributes, err);
}

spim_status spim_write_ome_zarr(const spim_save_job *job, spim_error *err)
{
    zarr_writer self = {job};
    spim_cache cache;
    spim_cache_init(&cache);

    spim_status status = spim_draft_begin(&self.draft, job, err);
    if (!status)
        status = SPIM_IN_ERROR_SCOPE(spim_tree_open(spim_zarr_start, self.draft.folder.temporary,
                                                    &cache, (spim_interrupt){0}, &self.tree, err),
                                     err);
    if (!status) {
        self.tree->handle = job->zarr_format; /* which the empty folder does not tell */
        status = write_images(&self, err);
    }
    spim_tree_close(self.tree);
    spim_cache_clear(&cache);
    return spim_draft_end(&self.draft, status, err);
}
