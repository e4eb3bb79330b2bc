#include "job/fingerprint.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "base/error_scope.h"
#include "filter/stage.h"
#include "formats/common/record.h"
#include "os/path.h"
#include "source/fusion/fusion.h"

typedef struct {
    spim_print_depth depth;
    spim_progress progress;
    spim_fingerprint *print;
    const spim_container *container; /* the last one, which the series of a file share */
    bool has_unread_array;
} taking;

static uint64_t with_text(uint64_t hash, const char *text)
{
    return text ? spim_hash(hash, text, strlen(text) + 1) : spim_hash(hash, "\1", 1);
}

/* All that it says of itself, and how it was opened. */
static spim_status take_description(taking *self, const spim_source *source, spim_error *err)
{
    spim_builder builder = {0};
    spim_record_write(source, SPIM_RECORD_TIMES | SPIM_RECORD_WINDOWS | SPIM_RECORD_LOOKS,
                      &builder);
    char *record = spim_builder_finish(&builder);
    if (!record) return spim_fail_memory(err, "a source's description");
    const spim_open_params *how = &source->opened_as;
    const char *const texts[] = {record,       source->info.format, how->pattern,
                                 how->dataset, how->input_axes,     how->raw};
    const int64_t numbers[] = {source->info.dtype, how->series, how->level, source->part_count,
                               source->operand != NULL};
    uint64_t hash = spim_hash(self->print->recipe, numbers, sizeof numbers);
    for (int i = 0; i < SPIM_COUNT(texts); i++) hash = with_text(hash, texts[i]);
    hash = spim_hash(hash, &source->world_from_voxel, sizeof source->world_from_voxel);
    for (int64_t i = 0; i < source->padding.count; i++) { /* a record may have no room for them */
        const spim_pad *pad = &source->padding.pads[i];
        hash = spim_hash(hash, pad->sides, (size_t)pad->side_count * sizeof *pad->sides);
    }
    self->print->recipe = spim_fused_hash(hash, source);
    free(record);
    return SPIM_OK;
}

static char *take_path(const char *path, void *print)
{
    uint64_t *inputs = &((spim_fingerprint *)print)->inputs;
    *inputs = spim_change_hash(*inputs, path);
    return spim_text_copy(path);
}

static spim_status take_step(taking *self, const char *step, spim_error *err)
{
    self->print->recipe = with_text(self->print->recipe, step);
    if (!step || self->depth == SPIM_PRINT_RECIPE) return SPIM_OK;
    char *copy = spim_step_move_paths(step, take_path, self->print);
    const spim_status status = copy ? SPIM_OK : spim_fail_memory(err, "a filter");
    free(copy);
    return status;
}

/* What a server holds is taken to stay as it is. */
static spim_status take_files(taking *self, const spim_source *source, spim_error *err)
{
    spim_fingerprint *print = self->print;
    const spim_container *container = source->container;
    if (container && container == self->container) return SPIM_OK;
    self->container = container;
    const bool is_remote = spim_path_is_url(source->path);
    char *place = is_remote ? spim_text_copy(source->path) : spim_path_absolute(source->path);
    if (!place) return spim_fail_memory(err, "a path");
    print->inputs = with_text(print->inputs, place);
    free(place);
    for (int64_t i = 0; container && !is_remote && i < container->files.count; i++) {
        const char *path = container->files.items[i];
        SPIM_TRY(spim_progress_report(self->progress, 0, err));
        /* A folder of planes changes when the output is put in it, and lists its files anyway. */
        if (container->is_tree || !spim_path_is_folder(path))
            print->inputs = spim_change_hash(print->inputs, path);
        if (container->is_tree && self->depth == SPIM_PRINT_ALL)
            SPIM_TRY(spim_change_of_tree(&print->latest, path, self->progress, err));
    }
    return SPIM_OK;
}

typedef struct {
    size_t voxel_bytes;
    _Atomic uint64_t sum;
} checksum;

static spim_status check_plane(void *user, spim_region piece, spim_block voxels, void *scratch,
                               spim_error *err)
{
    (void)scratch, (void)err;
    checksum *self = user;
    uint32_t crc = 0;
    for (int64_t y = 0; y < spim_box_side(piece.box, 1); y++)
        crc = libdeflate_crc32(crc, spim_block_row(voxels, y, 0),
                               (size_t)spim_box_side(piece.box, 0) * self->voxel_bytes);
    self->sum += spim_hash(spim_hash(0, &crc, sizeof crc), &piece, sizeof piece);
    return SPIM_OK;
}

static spim_status take_array(taking *self, const spim_source *source, spim_error *err)
{
    self->has_unread_array = self->depth != SPIM_PRINT_ALL;
    if (self->has_unread_array) return SPIM_OK;
    checksum all = {spim_dtype_size(source->info.dtype)};
    SPIM_TRY(spim_stream_all(source, &(spim_sink){{0, 0, 1}, 0, check_plane, &all}, self->progress,
                             err));
    self->print->inputs = spim_hash(self->print->inputs, &(uint64_t){all.sum}, sizeof(uint64_t));
    return SPIM_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as operands and parts are nested */
static spim_status take_all(taking *self, const spim_source *source, spim_error *err)
{
    for (; source; source = source->parts ? NULL : source->input) {
        SPIM_TRY(take_description(self, source, err));
        if (source->ops->close == spim_stage_destroy)
            SPIM_TRY(take_step(self, ((const spim_stage *)source->state)->text, err));
        SPIM_TRY(take_all(self, source->operand, err));
        SPIM_TRY(take_all(self, source->last_operand, err));
        for (int64_t i = 0; i < source->part_count; i++)
            SPIM_TRY(take_all(self, source->parts[i], err));
        if (self->depth == SPIM_PRINT_RECIPE) continue;
        if (source->path)
            SPIM_TRY(take_files(self, source, err));
        else if (!source->input && !source->parts)
            SPIM_TRY(take_array(self, source, err));
    }
    return SPIM_OK;
}

spim_status spim_fingerprint_take(const spim_source *source, spim_print_depth depth,
                                  spim_progress progress, spim_fingerprint *print, spim_error *err)
{
    taking self = {depth, progress, print};
    print->recipe = with_text(print->recipe, SPIM_VERSION);
    SPIM_TRY(SPIM_IN_ERROR_SCOPE(take_all(&self, source, err), err));
    if (self.has_unread_array) print->inputs = 0;
    return SPIM_OK;
}
