/* Registering the tiles, and telling what came of it. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/team.h"
#include "compute/context.h"
#include "job/stitching.h"

static spim_status measure_new_links(spim_stitching *self, spim_error *err)
{
    const int64_t known = self->link_count;
    SPIM_TRY(spim_stitching_pair(self, err));
    const spim_team *team = &self->ctx->peers;
    const int64_t count = self->link_count - known, ranks = spim_max(team->size, 1),
                  start = count * team->rank / ranks, stop = count * (team->rank + 1) / ranks;
    if (!count) return SPIM_OK;
    SPIM_TRY(spim_stitching_measure(self, self->links + known + start, stop - start,
                                    spim_progress_begin(self->params.progress,
                                                        self->params.progress_user,
                                                        known ? "checking" : "registering"),
                                    err));
    return spim_team_unite(team, self->links + known, (size_t)count * sizeof *self->links, err);
}

static int64_t dropped_links(const spim_stitching *self)
{
    int64_t count = 0;
    for (int64_t i = 0; i < self->link_count; i++) count += self->links[i].is_dropped;
    return count;
}

/* Where links contradict each other, the corners may tell which is wrong. */
static spim_status solve(spim_stitching *self, spim_solved *solved, spim_error *err)
{
    SPIM_TRY(measure_new_links(self, err));
    if (!self->link_count)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "by their positions, %s and the other tiles do not overlap; check their "
                         "voxel size, or give their order, as in --grid 3x2 --overlap 10%%",
                         self->tiles->name.text);
    SPIM_TRY(spim_links_solve(self->links, self->link_count, solved, self->count, err));
    if (!dropped_links(self)) return SPIM_OK;
    SPIM_TRY(measure_new_links(self, err));
    return spim_links_solve(self->links, self->link_count, solved, self->count, err);
}

/* ---- Telling ---- */

static spim_stitch_link tell_link(const spim_link *link, const spim_affine *world_from_voxel)
{
    static const spim_link_state states[] = {[SPIM_MATCH_NONE] = SPIM_LINK_UNMATCHED,
                                             [SPIM_MATCH_AMBIGUOUS] = SPIM_LINK_AMBIGUOUS,
                                             [SPIM_MATCH_IN_PLANE] = SPIM_LINK_USED_IN_PLANE,
                                             [SPIM_MATCH_FOUND] = SPIM_LINK_USED};
    spim_stitch_link told = {{link->from, link->to},
                             {NAN, NAN, NAN},
                             link->measured.correlation,
                             NAN,
                             link->is_dropped ? SPIM_LINK_CONTRADICTED
                                              : states[link->measured.grade]};
    if (link->measured.grade < SPIM_MATCH_IN_PLANE) return told;
    const spim_vec shift = spim_affine_direction(world_from_voxel, link->measured.shift);
    memcpy(told.shift_um, shift.at, sizeof shift.at);
    told.residual = link->residual;
    return told;
}

static spim_status settle(spim_stitching *self, const spim_solved *solved, spim_error *err)
{
    const spim_affine first = spim_stitching_map(self, 0);
    spim_vec *ways = calloc((size_t)self->count, sizeof *ways);
    self->told_links = calloc((size_t)self->link_count, sizeof *self->told_links);
    spim_status status = ways && self->told_links ? SPIM_OK : spim_fail_memory(err, "the tiles");
    for (int64_t i = 0; i < self->count && !status; i++)
        ways[i] = spim_affine_direction(&first, solved[i].shift);
    if (!status) status = spim_stitching_move(self, ways, err);
    free(ways);
    SPIM_TRY(status);
    for (int64_t i = 0; i < self->count; i++) {
        spim_stitched_tile *tile = &self->tiles[i];
        const spim_vec shift = spim_vec_sub(spim_tile_shift_of(self->scene, i), tile->given),
                       place = spim_stitching_map(self, i).shift;
        tile->told.name = tile->name.text;
        memcpy(tile->told.shift_um, shift.at, sizeof shift.at);
        memcpy(tile->told.position_um, place.at, sizeof place.at);
    }
    for (int64_t i = 0; i < self->link_count; i++) {
        const spim_link *link = &self->links[i];
        self->told_links[i] = tell_link(link, &first);
        self->tiles[link->from].told.is_registered |= spim_link_is_used(link);
        self->tiles[link->to].told.is_registered |= spim_link_is_used(link);
    }
    return SPIM_OK;
}

static const char *cause_for(const spim_stitching *self, int64_t tile)
{
    static const char *const causes[] = {
        "it overlaps no other", "nothing in its overlaps matches (--max-shift searches further)",
        "several shifts fit its overlaps", "the other tiles contradict its overlaps"};
    int64_t cause = 0;
    for (const spim_link *link = self->links; link < self->links + self->link_count; link++)
        if (link->from == tile || link->to == tile)
            cause = spim_max(cause, 1 + spim_min(link->measured.grade, SPIM_MATCH_IN_PLANE));
    return causes[cause];
}

/* A group of tiles that match each other is named by its first. */
static void warn_of_tiles(const spim_stitching *self, const spim_solved *solved)
{
    enum { MOST_NAMED = 20 };
    spim_logger *logger = &self->ctx->logger, silent = {0};
    int64_t count = 0, first_group = -1;
    for (int64_t i = 0; i < self->count; i++) {
        const char *name = self->tiles[i].name.text;
        const bool is_registered = self->tiles[i].told.is_registered;
        if (is_registered && first_group < 0) first_group = i;
        spim_logger *hearer = count++ < MOST_NAMED ? logger : &silent;
        if (!is_registered)
            spim_log(hearer, SPIM_LOG_WARNING,
                     "%s cannot be registered, as %s; it follows its neighbours by the stage's "
                     "positions",
                     name, cause_for(self, i));
        else if (solved[i].group == i && i != first_group)
            spim_log(hearer, SPIM_LOG_WARNING,
                     "%s and the tiles that match it cannot be registered with the rest; they "
                     "follow those "
                     "by the stage's positions",
                     name);
        else if (solved[i].group != i && solved[i].group_in_z == i)
            spim_log(hearer, SPIM_LOG_WARNING,
                     "%s cannot be registered along z, where its overlaps hardly change; there it "
                     "follows its neighbours by the stage's positions",
                     name);
        else
            count--;
    }
    if (count > MOST_NAMED)
        spim_log(logger, SPIM_LOG_WARNING,
                 "%" PRId64 " more tiles cannot be registered; --report lists them",
                 count - MOST_NAMED);
}

/* Such a link is still far better than a stage. */
static void tell_of_rough_links(const spim_stitching *self)
{
    const double rough = 0.1; /* the standard error beyond which a link may miss by 0.25 voxel */
    int64_t count = 0;
    const spim_link *worst = NULL;
    for (const spim_link *link = self->links; link < self->links + self->link_count; link++) {
        if (!spim_link_is_used(link) || link->measured.error <= rough) continue;
        count++;
        if (!worst || link->measured.error > worst->measured.error) worst = link;
    }
    if (worst)
        spim_log(&self->ctx->logger,
                 worst->measured.error > 2 * rough ? SPIM_LOG_WARNING : SPIM_LOG_NOTE,
                 "%" PRId64 " link(s) rest on little detail, and may be off by up to about %.1f "
                 "voxel, as between %s and %s",
                 count, 3 * worst->measured.error, self->tiles[worst->from].name.text,
                 self->tiles[worst->to].name.text);
}

static void sum_up(const spim_stitching *self, const spim_solved *solved)
{
    int64_t registered = 0, used = 0;
    double furthest = 0, worst = 0;
    const spim_link *dropped = NULL;
    for (int64_t i = 0; i < self->count; i++) {
        registered += self->tiles[i].told.is_registered;
        furthest = fmax(furthest, spim_vec_length(solved[i].shift));
    }
    for (const spim_link *link = self->links; link < self->links + self->link_count; link++) {
        used += spim_link_is_used(link);
        if (spim_link_is_used(link)) worst = fmax(worst, link->residual);
        if (link->is_dropped && (!dropped || link->residual > dropped->residual)) dropped = link;
    }
    if (dropped)
        spim_log(&self->ctx->logger, SPIM_LOG_WARNING,
                 "leaving out %" PRId64 " link(s) that the others contradict, by up to %.1f voxels "
                 "between %s and %s",
                 dropped_links(self), dropped->residual, self->tiles[dropped->from].name.text,
                 self->tiles[dropped->to].name.text);
    spim_log(&self->ctx->logger, SPIM_LOG_NOTE,
             "registered %" PRId64 " of %" PRId64 " tiles by %" PRId64 " of %" PRId64
             " links; they move by up to %.1f voxels, and the largest residual is %.2f",
             registered, self->count, used, self->link_count, furthest, worst);
}

spim_status spim_stitching_register(spim_stitching *self, spim_error *err)
{
    spim_solved *solved = calloc((size_t)self->count, sizeof *solved);
    spim_status status = solved ? solve(self, solved, err) : spim_fail_memory(err, "the tiles");
    if (!status) status = settle(self, solved, err);
    if (!status) {
        warn_of_tiles(self, solved);
        tell_of_rough_links(self);
        sum_up(self, solved);
    }
    free(solved);
    return status;
}

/* ---- The public calls ---- */

spim_status spim_stitch(spim_context *ctx, const spim_scene *scene,
                        const spim_stitch_params *params, spim_stitching **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    return spim_stitch_to_files(ctx, scene, params, NULL, out, err);
}

const spim_stitch_tile *spim_stitching_tile(const spim_stitching *stitching, int64_t index)
{
    return stitching && index >= 0 && index < stitching->count ? &stitching->tiles[index].told
                                                               : NULL;
}

const spim_stitch_link *spim_stitching_link(const spim_stitching *stitching, int64_t index)
{
    return stitching && index >= 0 && index < stitching->link_count ? &stitching->told_links[index]
                                                                    : NULL;
}

static spim_status copy_option(const spim_scene *from, spim_option_id id, spim_scene *to,
                               spim_option_id as, spim_error *err)
{
    spim_value value = {0};
    return spim_scene_store(to, as, &value, spim_value_copy(&from->values[id], &value, err), err);
}

spim_status spim_stitching_apply(const spim_stitching *stitching, spim_scene *scene,
                                 spim_error *err)
{
    SPIM_REQUIRE(stitching, err);
    SPIM_REQUIRE(scene, err);
    const spim_scene *own = stitching->scene;
    if (stitching->is_other_input)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "a scene does not read the files of '%s' as tiles; save their positions "
                         "as a TileConfiguration.txt, and open that",
                         spim_scene_input(scene, 0) ? spim_scene_input(scene, 0) : "");
    if (scene->input_count != (stitching->were_inputs ? stitching->count : own->input_count))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the scene has other inputs than were stitched");
    SPIM_TRY(spim_scene_set(scene, "placement", NULL, err));
    if (stitching->were_inputs)
        return copy_option(own, SPIM_OPT_TILE_SHIFTS, scene, SPIM_OPT_TRANSLATE, err);
    SPIM_TRY(spim_scene_set(scene, "dataset", spim_scene_text(own, SPIM_OPT_DATASET), err));
    SPIM_TRY(spim_scene_set(scene, "series", "all", err));
    return copy_option(own, SPIM_OPT_TILE_SHIFTS, scene, SPIM_OPT_TILE_SHIFTS, err);
}

spim_status spim_stitching_fuse(const spim_stitching *stitching, spim_source **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(stitching, err);
    if (stitching->scene->input_count > 1)
        return spim_fail(
            err, SPIM_ERR_ARGUMENT,
            "each of the %d inputs holds tiles of its own, and a result takes those of "
            "one; stitch them one by one",
            stitching->scene->input_count);
    return spim_inputs_open_fused(&stitching->inputs, stitching->ctx, stitching->scene,
                                  stitching->firsts, 0, out, err);
}
