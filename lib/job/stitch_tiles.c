/* Which tiles a scene has, and where they start. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/abi.h"
#include "compute/context.h"
#include "filter/channels.h"
#include "formats/tiles/tiles.h"
#include "job/stitching.h"
#include "scene/open.h"
#include "scene/stored.h"

static spim_status read_params(const spim_stitch_params *given, spim_stitch_params *own,
                               spim_error *err)
{
    SPIM_TRY(spim_params_read(own, sizeof *own, given, err));
    const bool has_grid = own->grid[0] || own->grid[1] || own->grid[2];
    if (own->max_shift < 0)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "option 'max-shift' cannot be negative");
    for (int axis = 0; axis < 3; axis++) {
        if (!has_grid && (own->overlap[axis] != 0 || own->snake))
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "--overlap and --snake describe a grid; add one, as in --grid 3x2");
        if (has_grid && (own->grid[axis] < !axis || own->grid[axis] > SPIM_MAX_SHIFTED_TILES))
            return spim_fail(err, SPIM_ERR_ARGUMENT, "option 'grid': each side has 1 to %d tiles",
                             SPIM_MAX_SHIFTED_TILES);
        if (!(own->overlap[axis] >= 0 && own->overlap[axis] < 1))
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "option 'overlap': %g%% is not between 0 and 100%%",
                             100 * own->overlap[axis]);
    }
    for (int axis = 0; axis < 3 && has_grid; axis++) {
        own->grid[axis] = spim_max(own->grid[axis], 1);
        if (own->overlap[axis] == 0) own->overlap[axis] = 0.1;
    }
    return SPIM_OK;
}

/* ---- Opening ---- */

/* Makes the files the series of the scene's one input. */
static spim_status gather(spim_stitching *self, const spim_names *paths,
                          spim_source *const *sources, spim_error *err)
{
    spim_open_params params = spim_scene_open_params(self->scene);
    for (int i = 0; i < self->scene->input_count; i++)
        params.stays_local |= spim_scene_path_is_foreign(self->scene, self->scene->inputs[i].path);
    SPIM_TRY(spim_tiles_gather(self->ctx, paths, sources, &params, self->firsts, err));
    spim_scene *scene = self->scene;
    for (; scene->input_count > 1; scene->input_count--) {
        free(scene->inputs[scene->input_count - 1].path);
        spim_source_destroy(scene->inputs[scene->input_count - 1].source);
    }
    spim_source_destroy(scene->inputs->source);
    scene->inputs->source = NULL;
    return SPIM_OK;
}

static spim_status gather_inputs(spim_stitching *self, spim_error *err)
{
    spim_names paths = {0};
    spim_source *sources[SPIM_MAX_SHOWN];
    spim_status status = SPIM_OK;
    self->were_inputs = true;
    for (int i = 0; i < self->scene->input_count && !status; i++) {
        sources[i] = self->scene->inputs[i].source;
        status = spim_names_add(&paths, self->scene->inputs[i].path, err);
    }
    if (!status) status = gather(self, &paths, sources, err);
    spim_names_clear(&paths);
    return status;
}

static spim_status open_first(spim_stitching *self, spim_context *ctx, int index, spim_error *err)
{
    const spim_open_params params = spim_scene_open_params(self->scene);
    spim_source_destroy(self->firsts[index]);
    return spim_input_open(ctx, self->scene, &self->scene->inputs[index], &params,
                           &self->firsts[index], err);
}

/* Without a list among them, a folder's files are tiles, whatever their names seem to count. */
static spim_status open_folder(spim_stitching *self, spim_error *err)
{
    const spim_input *input = self->scene->inputs;
    const spim_open_params params = spim_scene_open_params(self->scene);
    spim_names paths = {0};
    spim_status status = spim_tiles_in_folder(self->ctx, input->path, &params, &paths, err);
    self->is_other_input = paths.count > 1;
    if (!status && paths.count > 1) status = gather(self, &paths, NULL, err);
    spim_names_clear(&paths);
    return status;
}

/* The first input tells whether the tiles are series. It is opened in silence for that. */
static spim_status open_inputs(spim_stitching *self, spim_error *err)
{
    spim_scene *scene = self->scene;
    spim_context quiet = {.interrupt = self->ctx->interrupt};
    SPIM_TRY(spim_scene_check_hosts(scene, err));
    if (scene->input_count == 1 && !scene->inputs->source) SPIM_TRY(open_folder(self, err));
    if (self->firsts[0]) return SPIM_OK;
    SPIM_TRY(open_first(self, &quiet, 0, err));
    if (strcmp(self->firsts[0]->info.format, "czi") == 0 &&
        !spim_scene_has(scene, SPIM_OPT_DATASET)) {
        SPIM_TRY(spim_scene_set(scene, "dataset", "tiles", err));
        SPIM_TRY(open_first(self, &quiet, 0, err));
    }
    const bool has_series = spim_scene_series_count(scene, 0, self->firsts[0]) > 1;
    spim_source_destroy(self->firsts[0]);
    self->firsts[0] = NULL;
    if (!has_series && scene->input_count > 1) return gather_inputs(self, err);
    SPIM_TRY(open_first(self, self->ctx, 0, err));
    for (int i = 1; i < scene->input_count; i++) SPIM_TRY(open_first(self, self->ctx, i, err));
    if (has_series) return SPIM_OK;
    return spim_fail(
        err, SPIM_ERR_ARGUMENT,
        "'%s' is a single tile, so there is nothing to stitch; give the path of a file "
        "of several series, a TileConfiguration.txt, or all the tiles",
        self->firsts[0]->name);
}

static spim_status choose_channels(spim_stitching *self, spim_error *err)
{
    const spim_value *named = &self->scene->values[SPIM_OPT_CHANNELS];
    const spim_source *const *inputs = (const spim_source *const *)self->inputs.shown.at;
    const int count = self->scene->input_count;
    const bool takes_all =
        !named->count || (named->count == 1 && spim_same_word(named->atoms->word, "all"));
    int64_t channels = 0;
    for (int i = 0; i < count; i++) channels += inputs[i]->info.shape.c;
    bool *chosen = self->chosen = calloc((size_t)channels + 1, sizeof *chosen);
    if (!chosen) return spim_fail_memory(err, "the channels");
    memset(chosen, takes_all, (size_t)channels);
    for (int i = 0; i < count && !takes_all; chosen += inputs[i++]->info.shape.c)
        for (int word = 0; word < named->count; word++)
            if (spim_channel_choose(inputs, count, i, named->atoms[word].word, chosen, err))
                return spim_fail_within(err, SPIM_ERR_ARGUMENT, "option 'channels'");
    const double time = spim_scene_number(self->scene, SPIM_OPT_TIME, 0);
    if (time < (double)inputs[0]->info.shape.t) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "option 'time': '%s' has no time point %g; choose from 0 to %" PRId64,
                     inputs[0]->name, time, inputs[0]->info.shape.t - 1);
}

/* ---- Where they start ---- */

spim_status spim_stitching_move(spim_stitching *self, const spim_vec *ways, spim_error *err)
{
    double *shifts = malloc(3 * (size_t)self->count * sizeof *shifts);
    if (!shifts) return spim_fail_memory(err, "the tiles");
    for (int64_t i = 0; i < 3 * self->count; i++) /* to a length that a scene shows briefly */
        shifts[i] = spim_round_to_digits(
            spim_tile_shift_of(self->scene, i / 3).at[i % 3] + ways[i / 3].at[i % 3], 9);
    const spim_status status =
        spim_scene_set_numbers(self->scene, "tile-shifts", shifts, 3 * (size_t)self->count, err);
    free(shifts);
    return status;
}

static spim_vec way_onto_grid(const spim_stitching *self, int64_t tile)
{
    const int64_t *grid = self->params.grid, row = tile / grid[0];
    int64_t cell[3] = {tile % grid[0], row % grid[1], row / grid[1]};
    if (self->params.snake && cell[1] % 2) cell[0] = grid[0] - 1 - cell[0];
    spim_vec corner = spim_box_bounds(spim_source_box(spim_stitching_source(self, 0, 0))).high;
    for (int axis = 0; axis < 3; axis++)
        corner.at[axis] *= (double)cell[axis] * (1 - self->params.overlap[axis]);
    const spim_affine first = spim_stitching_map(self, 0);
    return spim_vec_sub(spim_affine_point(&first, corner), spim_stitching_map(self, tile).shift);
}

static spim_status start_tiles(spim_stitching *self, const spim_scene *given, spim_error *err)
{
    const int64_t *grid = self->params.grid, count = self->count;
    if (grid[0] && (int64_t)spim_size_product(grid) != count)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "option 'grid' has room for %" PRIu64 " tiles, but there are %" PRId64,
                         spim_size_product(grid), count);
    self->tiles = calloc((size_t)count, sizeof *self->tiles);
    spim_vec *ways = calloc((size_t)count, sizeof *ways);
    spim_status status = self->tiles && ways ? SPIM_OK : spim_fail_memory(err, "the tiles");
    for (int64_t i = 0; i < count && !status; i++) {
        spim_stitched_tile *tile = &self->tiles[i];
        tile->name = spim_tile_name(spim_stitching_source(self, i, 0));
        tile->given = spim_tile_shift_of(self->scene, i);
        if (self->were_inputs) ways[i] = tile->given = spim_translation_of(given, (int)i);
    }
    if (!status) status = spim_stitching_move(self, ways, err);
    for (int64_t i = 0; i < count && !status && grid[0]; i++) ways[i] = way_onto_grid(self, i);
    if (!status && grid[0]) status = spim_stitching_move(self, ways, err);
    free(ways);
    return status;
}

/* A stored scene's level is what its picture could afford, and no wish for coarser results. */
static spim_status open_tiles(spim_stitching *self, const spim_scene *given, spim_error *err)
{
    if (!given->input_count)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the scene has no input; give the tiles");
    SPIM_TRY(spim_translation_check(given, err));
    SPIM_TRY(spim_scene_copy(given, &self->scene, err));
    spim_scene *scene = self->scene;
    if (given->is_stored[SPIM_OPT_LEVEL]) SPIM_TRY(spim_scene_set(scene, "level", NULL, err));
    SPIM_TRY(spim_scene_set(scene, "placement", NULL, err));
    SPIM_TRY(spim_scene_set(scene, "series", "all", err));
    SPIM_TRY(open_inputs(self, err));
    if (self->were_inputs) {
        SPIM_TRY(spim_scene_set(scene, "translate", NULL, err));
        SPIM_TRY(spim_scene_set(scene, "tile-shifts", NULL, err));
    }
    if (self->firsts[0]->info.series_count > SPIM_MAX_SHIFTED_TILES)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "'%s' has %d tiles, and %d can be stitched",
                         self->firsts[0]->name, self->firsts[0]->info.series_count,
                         SPIM_MAX_SHIFTED_TILES);
    SPIM_TRY(spim_inputs_open_tiles(
        &self->inputs, self->ctx, scene, self->firsts,
        spim_progress_begin(self->params.progress, self->params.progress_user, "opening"), err));
    self->count = self->inputs.shown.series;
    SPIM_TRY(choose_channels(self, err));
    return start_tiles(self, given, err);
}

spim_status spim_stitching_open(spim_context *ctx, const spim_scene *scene,
                                const spim_stitch_params *params, spim_stitching **out,
                                spim_error *err)
{
    spim_stitching *self = *out = calloc(1, sizeof *self);
    if (!self) return spim_fail_memory(err, "a stitching");
    self->ctx = spim_context_hold(ctx);
    SPIM_TRY(read_params(params, &self->params, err));
    return open_tiles(self, scene, err);
}

void spim_stitching_destroy(spim_stitching *stitching)
{
    if (!stitching) return;
    spim_inputs_clear(&stitching->inputs);
    for (int i = 0; i < SPIM_MAX_SHOWN; i++) spim_source_destroy(stitching->firsts[i]);
    spim_scene_destroy(stitching->scene);
    spim_context_destroy(stitching->ctx);
    free(stitching->chosen);
    free(stitching->tiles);
    free(stitching->links);
    free(stitching->told_links);
    free(stitching);
}
