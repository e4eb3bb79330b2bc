#include "filter/tally.h"

#include <stdlib.h>
#include <string.h>

#include "base/growing.h"

/* Label 0 marks a free one. */
struct spim_tally_place {
    int64_t label, index;
};

static size_t tally_bytes(const spim_tallies *all)
{
    return sizeof(spim_tally) + (size_t)all->channels * sizeof(spim_value_tally);
}

spim_tally *spim_tallies_at(const spim_tallies *all, int64_t index)
{
    return (spim_tally *)(all->tallies + (size_t)index * tally_bytes(all));
}

static struct spim_tally_place *place_of(const spim_tallies *all, int64_t label)
{
    uint64_t mask = (uint64_t)all->place_count - 1,
             place = (uint64_t)label * 0x9E3779B97F4A7C15U >> 32;
    while (all->places[place & mask].label && all->places[place & mask].label != label) place++;
    return &all->places[place & mask];
}

static spim_status double_places(spim_tallies *all, spim_error *err)
{
    spim_tallies grown = *all;
    grown.place_count = spim_max(2 * all->place_count, 256);
    grown.places = calloc((size_t)grown.place_count, sizeof *grown.places);
    if (!grown.places) return spim_fail_memory(err, "the objects");
    for (int64_t i = 0; i < all->place_count; i++)
        if (all->places[i].label) *place_of(&grown, all->places[i].label) = all->places[i];
    free(all->places);
    all->places = grown.places;
    all->place_count = grown.place_count;
    return SPIM_OK;
}

spim_status spim_tallies_find(spim_tallies *all, int64_t label, spim_tally **out, spim_error *err)
{
    if (2 * all->count >= all->place_count) SPIM_TRY(double_places(all, err));
    struct spim_tally_place *place = place_of(all, label);
    if (!place->label) {
        SPIM_TRY(spim_array_reserve((void *)&all->tallies, &all->capacity, all->count,
                                    tally_bytes(all), err));
        *place = (struct spim_tally_place){label, all->count++};
        spim_tally *one = spim_tallies_at(all, place->index);
        *one = (spim_tally){label, .bounds = spim_bounds_empty()};
        for (int64_t c = 0; c < all->channels; c++)
            one->channels[c] = (spim_value_tally){.max = -INFINITY};
    }
    *out = spim_tallies_at(all, place->index);
    return SPIM_OK;
}

static void add(spim_tally *to, const spim_tally *from, int64_t channels)
{
    to->moments.count += from->moments.count;
    for (int i = 0; i < 3; i++) {
        to->moments.first[i] += from->moments.first[i];
        for (int j = i; j < 3; j++) to->moments.second[i][j] += from->moments.second[i][j];
    }
    to->bounds =
        spim_bounds_join(spim_bounds_join(to->bounds, from->bounds.low), from->bounds.high);
    for (int line = 0; line < SPIM_CROFTON_LINES; line++) to->exits[line] += from->exits[line];
    to->touches_border |= from->touches_border;
    for (int64_t c = 0; c < channels; c++) {
        to->channels[c].count += from->channels[c].count;
        to->channels[c].sum += from->channels[c].sum;
        to->channels[c].max = fmax(to->channels[c].max, from->channels[c].max);
    }
}

spim_status spim_tallies_take(spim_tallies *all, spim_tallies *part, spim_error *err)
{
    for (int64_t i = 0; i < part->count; i++) {
        const spim_tally *from = spim_tallies_at(part, i);
        spim_tally *to;
        SPIM_TRY(spim_tallies_find(all, from->label, &to, err));
        add(to, from, all->channels);
    }
    if (part->count) memset(part->places, 0, (size_t)part->place_count * sizeof *part->places);
    part->count = 0;
    return SPIM_OK;
}

void spim_tallies_clear(spim_tallies *all)
{
    free(all->tallies);
    free(all->places);
    *all = (spim_tallies){all->channels};
}
