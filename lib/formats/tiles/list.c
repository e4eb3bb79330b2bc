/* A series of a list only describes its tile, whose file is opened when it is read. Those that were
 * used last stay open, since a thousand would take all descriptors. */
#include <stdlib.h>

#include "base/growing.h"
#include "compute/context.h"
#include "formats/folder/folder.h"
#include "formats/tiles/tiles.h"
#include "os/path.h"
#include "source/boxes.h"
#include "source/pose.h"

enum { KEPT_OPEN = 96 };

typedef struct {
    char *path;
    int series;
    spim_source *source; /* held; for a tile that was open already */
    spim_vec corner;
    bool is_one_of_many, was_opened;
} entry;

typedef struct {
    int64_t index;
    int level;
    spim_source *file;
} opened;

struct spim_tile_list {
    spim_shared_input *input;
    entry *entries;
    int64_t count, capacity;
    bool counts_repeats;
    /* Of the first tile, at its finest level: */
    spim_pose first;
    double unit;
    spim_bdv views;

    spim_lock lock;
    opened open[KEPT_OPEN]; /* the last used comes first */
};

static void release(void *state)
{
    spim_tile_list *self = state;
    for (int i = 0; i < KEPT_OPEN; i++) spim_source_destroy(self->open[i].file);
    for (int64_t i = 0; i < self->count; i++) {
        spim_source_destroy(self->entries[i].source);
        free(self->entries[i].path);
    }
    spim_lock_destroy(&self->lock);
    free(self->views.setups);
    free(self->views.views);
    free(self->views.times);
    free(self->entries);
    free(self);
}

spim_status spim_tile_list_begin(spim_shared_input *input, spim_tile_list **out, spim_error *err)
{
    SPIM_TRY(spim_input_begin_state(input, sizeof **out, release, err));
    *out = input->state;
    (*out)->input = input;
    spim_lock_init(&(*out)->lock);
    return SPIM_OK;
}

static spim_status add_tile(spim_tile_list *self, const char *path, int series, spim_vec corner,
                            spim_error *err)
{
    if (self->count == SPIM_MOST_LISTED_TILES)
        return spim_fail(err, SPIM_ERR_FORMAT, "a list may have %d tiles", SPIM_MOST_LISTED_TILES);
    SPIM_TRY(SPIM_RESERVE(self->entries, self->capacity, self->count, err));
    entry *added = &self->entries[self->count];
    *added = (entry){spim_text_copy(path), (int)spim_max(series, 0), .corner = corner};
    if (!added->path) return spim_fail_memory(err, "a path");
    self->count++;
    return spim_names_add(&self->input->container.files, path, err);
}

/* Bio-Formats counts a CZI's tiles, not its scenes. */
static void count_as_bio_formats(spim_tile_list *self, const char *path)
{
    if (!spim_path_is_url(path) && spim_format_of_file(path) == &spim_format_czi)
        self->input->listed_dataset = "tiles";
}

spim_status spim_tile_list_add_named(spim_tile_list *self, const spim_open_request *request,
                                     const char *name, int series, spim_vec corner, spim_error *err)
{
    char *path = spim_path_beside(self->input->path, name);
    if (!path) return spim_fail_memory(err, "a path");
    if (!self->count && series >= 0) count_as_bio_formats(self, path);
    spim_status status = spim_check_host(request, path, err);
    if (!status && !spim_path_is_url(path) && !strpbrk(name, "*?[") && !spim_path_exists(path))
        status = spim_fail(err, SPIM_ERR_IO, "the tile '%s' is missing", path);
    if (!status) status = add_tile(self, path, series, corner, err);
    free(path);
    return status;
}

void spim_tile_list_count_repeats(spim_tile_list *self)
{
    self->counts_repeats = self->count > 1;
    for (int64_t i = 1; i < self->count; i++)
        self->counts_repeats &= strcmp(self->entries[i].path, self->entries->path) == 0;
    if (self->counts_repeats) count_as_bio_formats(self, self->entries->path);
}

spim_bdv *spim_tile_list_views(spim_tile_list *self)
{
    return &self->views;
}

static spim_status open_file(const spim_tile_list *self, opened *wanted, spim_logger *logger,
                             spim_error *err)
{
    const entry *own = &self->entries[wanted->index];
    const spim_source *sibling = own->source;
    if (sibling && !wanted->level) {
        wanted->file = spim_source_hold(own->source);
        return SPIM_OK;
    }
    for (const opened *each = self->open; each < self->open + KEPT_OPEN && each->file; each++)
        if (!sibling && !self->entries[each->index].source &&
            strcmp(self->entries[each->index].path, own->path) == 0)
            sibling = each->file;
    return spim_source_open_listed(self->input, own->path, sibling,
                                   (const int[]){own->series, wanted->level}, logger, &wanted->file,
                                   err);
}

static spim_status bring_to_front(spim_tile_list *self, opened wanted, spim_logger *logger,
                                  spim_error *err)
{
    int at = 0;
    for (; at < KEPT_OPEN && !wanted.file; at++)
        if (self->open[at].index == wanted.index && self->open[at].level == wanted.level)
            wanted.file = self->open[at].file;
    if (!wanted.file) {
        SPIM_TRY(open_file(self, &wanted, logger, err));
        spim_source_destroy(self->open[KEPT_OPEN - 1].file);
    }
    memmove(self->open + 1, self->open, (size_t)(at - 1) * sizeof *self->open);
    self->open[0] = wanted;
    return SPIM_OK;
}

/* The caller gives up *out. */
static spim_status hold_file(spim_tile_list *self, int64_t index, int level, spim_logger *logger,
                             spim_source **out, spim_error *err)
{
    spim_lock_take(&self->lock);
    const spim_status status = bring_to_front(self, (opened){index, level}, logger, err);
    *out = status ? NULL : spim_source_hold(self->open->file);
    spim_lock_give(&self->lock);
    return status;
}

static spim_status read_tile(const spim_source *source, spim_region region, spim_block into,
                             spim_error *err)
{
    spim_source *file;
    SPIM_TRY(hold_file(source->state, source->opened_as.series, source->opened_as.level,
                       &(spim_logger){0}, &file, err));
    const bool fits = file->info.dtype == source->info.dtype &&
                      memcmp(&file->info.shape, &source->info.shape, sizeof(spim_axes)) == 0;
    const spim_status status =
        fits ? file->ops->read(file, region, into, err)
             : spim_fail(err, SPIM_ERR_IO, "'%s' has changed since it was opened", file->name);
    spim_source_destroy(file);
    return status;
}

static spim_status read_computed(const spim_source *source, spim_region region, spim_block into,
                                 spim_progress progress, spim_error *err)
{
    return source->operand->ops->read_large(source->operand, region, into, progress, err);
}

static void leave_open(void *state)
{
    (void)state;
}

/* Positions count in pixels, so all tiles have those of the first. */
static void place(const spim_tile_list *self, spim_vec corner, spim_source *source)
{
    const spim_affine finest_from_level = spim_finest_from_level(source);
    spim_affine map = self->first.map;
    map.shift = spim_affine_direction(&map, corner);
    map = spim_affine_compose(&map, &finest_from_level);
    for (int axis = 0; axis < 3; axis++)
        source->info.voxel_size_um[axis] = self->first.is_known[axis] * self->first.sides.at[axis] *
                                           finest_from_level.column[axis].at[axis];
    source->unit = self->unit;
    source->series_zero = spim_affine_direction(&self->first.map, self->entries->corner);
    spim_source_move_to(source, &map, SPIM_POSITION_RELATIVE);
}

static spim_status describe(spim_tile_list *self, const spim_source *file,
                            const spim_open_request *request, spim_source **out, spim_error *err)
{
    static const spim_source_ops stored = {read_tile, leave_open},
                                 computed = {read_tile, leave_open, read_computed};
    const entry *own = &self->entries[request->series];
    spim_source_info info = file->info;
    info.name = request->path;
    info.format = "tiles";
    info.series_count = (int)self->count;
    if (own->source) info.level_count = 1;
    SPIM_TRY(spim_source_create(info, file->ops->read_large ? &computed : &stored, self, out, err));
    spim_source *source = *out;
    SPIM_TRY(spim_source_inherit(source, file, err));
    memcpy(source->chunk, file->chunk, sizeof file->chunk);
    if (!own->source) memcpy(source->levels, file->levels, sizeof file->levels);
    source->levels_keep_maxima = file->levels_keep_maxima;
    source->skew = spim_source_skew(file);
    source->operand = own->source;
    source->opened_as.level = request->level;
    source->is_tile = true;
    if (!isnan(own->corner.at[0])) place(self, own->corner, source);
    return self->views.setup_count
               ? spim_tile_place_as_view(&self->views, request->series, source, err)
               : SPIM_OK;
}

/* What a file has to say, it says once. */
static spim_status meet_file(spim_tile_list *self, const spim_open_request *request, int index,
                             spim_source **out, spim_error *err)
{
    entry *own = &self->entries[index];
    const bool is_known = own->was_opened, follows = index && strcmp(own[-1].path, own->path) == 0;
    SPIM_TRY(hold_file(self, index, request->level, is_known ? &(spim_logger){0} : request->logger,
                       out, err));
    const spim_source *file = *out;
    own->was_opened = true;
    own->is_one_of_many = file->info.series_count > 1;
    if (!index) {
        self->first = spim_pose_of(file);
        self->unit = file->unit;
        for (int i = 1; i < self->count && self->counts_repeats && own->is_one_of_many; i++)
            if (!is_known) self->entries[i].series = i;
    }
    if (is_known || own->source || (follows && own[-1].was_opened)) return SPIM_OK;
    self->input->container.is_tree |= file->container->is_tree;
    return file->container->files.count > 1
               ? spim_names_append(&self->input->container.files, &file->container->files, err)
               : SPIM_OK;
}

spim_status spim_tile_list_open(const spim_open_request *request, spim_source **out,
                                spim_error *err)
{
    spim_tile_list *self = request->input->state;
    SPIM_TRY(spim_check_series(request, self->count, err));
    spim_source *first = NULL, *file = NULL;
    spim_status status =
        self->entries->was_opened ? SPIM_OK : meet_file(self, request, 0, &first, err);
    if (!status) status = meet_file(self, request, request->series, &file, err);
    if (!status) status = describe(self, file, request, out, err);
    spim_source_destroy(first);
    spim_source_destroy(file);
    return status;
}

/* ---- Lists that no file holds ---- */

static spim_status fill(spim_shared_input *input, const spim_names *paths,
                        spim_source *const *sources, spim_error *err)
{
    spim_tile_list *self;
    SPIM_TRY(spim_tile_list_begin(input, &self, err));
    for (int64_t i = 0; i < paths->count; i++) {
        SPIM_TRY(add_tile(self, paths->items[i], 0, (spim_vec){{NAN}}, err));
        self->entries[i].source = sources ? spim_source_hold(sources[i]) : NULL;
    }
    return SPIM_OK;
}

spim_status spim_tiles_gather(spim_context *ctx, const spim_names *paths,
                              spim_source *const *sources, const spim_open_params *params,
                              spim_source **out, spim_error *err)
{
    static const spim_format_row row = {"a list of tiles", .open = spim_tile_list_open};
    spim_shared_input *input = spim_input_create(ctx->interrupt, paths->items[0], params);
    if (!input) return spim_fail_memory(err, "an input");
    input->row = &row;
    spim_status status = fill(input, paths, sources, err);
    if (!status) status = spim_input_open_part(&ctx->logger, input, 0, params->level, out, err);
    spim_container_release(&input->container);
    return status;
}

spim_status spim_tiles_in_folder(spim_context *ctx, const char *path,
                                 const spim_open_params *params, spim_names *paths, spim_error *err)
{
    if (params->pattern || spim_path_is_url(path) ||
        (spim_path_exists(path) && !spim_path_is_folder(path)))
        return SPIM_OK;
    spim_shared_input *input = spim_input_create(ctx->interrupt, path, params);
    if (!input) return spim_fail_memory(err, "an input");
    spim_source *first = NULL;
    spim_status status = SPIM_OK;
    if (!spim_format_choose(input, NULL) && input->state) {
        spim_input_open_part(&(spim_logger){0}, input, 0, 0, &first, NULL);
        if (!first || first->info.series_count == 1)
            status = spim_names_append(paths, &((spim_folder *)input->state)->paths, err);
    }
    spim_source_destroy(first);
    spim_container_release(&input->container);
    return status;
}

/* ---- Any tile's file ---- */

static spim_tile_home home_in_list(const spim_source *tile)
{
    const entry *own = &((const spim_tile_list *)tile->state)->entries[tile->opened_as.series];
    const spim_source *given = own->source;
    if (!given) return (spim_tile_home){own->path, own->series, own->is_one_of_many};
    return (spim_tile_home){given->input ? NULL : given->path, given->opened_as.series,
                            given->info.series_count > 1};
}

spim_tile_home spim_tile_home_of(const spim_source *tile)
{
    while (tile->input) tile = tile->input;
    if (tile->ops->close == leave_open) return home_in_list(tile);
    const spim_shared_input *input = (const spim_shared_input *)tile->container;
    const int series = tile->opened_as.series;
    const spim_folder *folder =
        input && input->row->takes & SPIM_TAKES_PATTERN ? input->state : NULL;
    if (folder && !folder->is_one_set && folder->naming.count == tile->info.series_count &&
        folder->naming.size[SPIM_BY_SERIES] == folder->naming.count)
        return (spim_tile_home){spim_naming_series(&folder->naming, series).start->path};
    return (spim_tile_home){tile->path, series, tile->info.series_count > 1};
}

spim_phrase spim_tile_name(const spim_source *tile)
{
    while (tile->input) tile = tile->input;
    const spim_tile_home home = spim_tile_home_of(tile);
    spim_phrase name;
    if (!home.path)
        spim_format(name.text, sizeof name.text, "tile %d", tile->opened_as.series);
    else
        spim_format(name.text, sizeof name.text, "%s", home.path);
    spim_redact(name.text, sizeof name.text);
    const size_t length = strlen(name.text);
    if (home.is_one_of_many)
        spim_format(name.text + length, sizeof name.text - length, " (series %d)", home.series);
    return name;
}
