/* Neighbours in time are linked first, then those on either side of a gap. Their errors would add
 * up along the chain, so links over 2, 4, 8... time points follow, and all are solved together. */
#include "registration/drift.h"

#include <stdlib.h>

#include "base/growing.h"

enum { WIDEST_GAP = 4, CHECKING_REACH = 8 };

typedef struct {
    const spim_drift_query *query;
    spim_solved *times;
    spim_link *links;
    int64_t count, capacity, measured;
    bool checks; /* the new links only check what the solution says */
} chain;

static spim_status measure_link(void *user, int64_t index, void *scratch, spim_error *err)
{
    (void)scratch;
    const chain *self = user;
    const spim_source *source = self->query->source;
    spim_link *link = &self->links[self->measured + index];
    const spim_vec guess =
        self->checks ? spim_vec_sub(self->times[link->to].shift, self->times[link->from].shift)
                     : (spim_vec){{0}};
    spim_shift found[SPIM_ENOUGH_MATCHES + 1] = {{SPIM_MATCH_NONE}};
    int count = 1;
    for (int64_t c = 0; c < source->info.shape.c && count <= SPIM_ENOUGH_MATCHES; c++) {
        if (!self->query->chosen[c]) continue;
        const spim_affine from = spim_source_placement(source, link->from, c),
                          to = spim_source_placement(source, link->to, c);
        const spim_shift_query query = {
            {source, link->from, c},
            {source, link->to, c},
            spim_vec_move(spim_affine_between(&from, &to).shift, 1, guess),
            self->checks ? CHECKING_REACH : self->query->reach,
            self->query->device,
            self->query->interrupt,
            .is_later = true};
        SPIM_TRY(spim_shift_find(&query, &found[count], err));
        count = spim_shifts_keep(found, count);
    }
    link->measured = spim_shifts_agreed(found, count);
    link->measured.shift = spim_vec_move(link->measured.shift, 1, guess);
    return SPIM_OK;
}

static spim_status add_link(chain *self, int64_t from, int64_t to, spim_error *err)
{
    SPIM_TRY(SPIM_RESERVE(self->links, self->capacity, self->count, err));
    self->links[self->count++] = (spim_link){from, to};
    return SPIM_OK;
}

static spim_status solve_with_new_links(chain *self, spim_error *err)
{
    const spim_source *source = self->query->source;
    if (self->count == self->measured) return SPIM_OK;
    const spim_loop loop = {self->count - self->measured, 0, measure_link, self,
                            spim_shift_workers(source->ops->read_large)};
    SPIM_TRY(spim_loop_run(&loop, (spim_progress){0}, err));
    self->measured = self->count;
    return spim_links_solve(self->links, self->count, self->times, source->info.shape.t, err);
}

/* From the last time point that matched its predecessor, a gap may be of any length. */
static spim_status bridge_gaps(chain *self, spim_error *err)
{
    const spim_solved *times = self->times;
    for (int64_t t = 2, last = 0; t < self->query->source->info.shape.t; t++) {
        if (times[t - 1].group != t - 1) last = t - 1;
        if (times[t].group != t) continue;
        for (int64_t from = spim_max(t - WIDEST_GAP, 0); from < t - 1; from++)
            SPIM_TRY(add_link(self, from, t, err));
        if (last < t - WIDEST_GAP) SPIM_TRY(add_link(self, last, t, err));
    }
    return solve_with_new_links(self, err);
}

static spim_status find(chain *self, spim_error *err)
{
    const int64_t count = self->query->source->info.shape.t;
    for (int64_t t = 1; t < count; t++) SPIM_TRY(add_link(self, t - 1, t, err));
    SPIM_TRY(solve_with_new_links(self, err));
    SPIM_TRY(bridge_gaps(self, err));
    self->checks = true;
    for (int64_t span = 2; span < count; span *= 2)
        for (int64_t t = span; t < count; t += span)
            if (self->times[t - span].group == self->times[t].group)
                SPIM_TRY(add_link(self, t - span, t, err));
    return solve_with_new_links(self, err);
}

spim_status spim_drift_find(const spim_drift_query *query, spim_solved *times, spim_error *err)
{
    chain self = {query, times};
    *times = (spim_solved){{{0}}};
    const spim_status status = find(&self, err);
    free(self.links);
    return status;
}
