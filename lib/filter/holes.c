/* Filling holes. The gaps between runs are runs too, and are labelled as objects are. */
#include <stdlib.h>

#include "filter/runs.h"

enum { NO_OWNER = -1 }; /* of a gap that is open, or lies between several labels */

static spim_status find_gaps(const spim_runs *runs, spim_runs *gaps, spim_error *err)
{
    const int64_t rows = runs->size[1] * runs->size[2];
    for (int64_t row = 0, i = 0; row < rows; row++)
        for (int32_t x = 0, width = (int32_t)runs->size[0];; x = runs->items[i++].stop) {
            const bool is_last = i == runs->count || runs->items[i].row != row;
            const spim_voxel_run gap = {(uint32_t)row, x, is_last ? width : runs->items[i].start};
            if (gap.start < gap.stop) SPIM_TRY(spim_runs_add(gaps, gap, err));
            if (is_last) break;
        }
    return SPIM_OK;
}

static bool is_open(spim_voxel_run gap, const int64_t size[3], const spim_padding *padding)
{
    const int64_t y = gap.row % size[1], z = gap.row / size[1];
    bool is = gap.start == 0 || gap.stop == size[0] || y == 0 || y == size[1] - 1 ||
              (size[2] > 1 && (z == 0 || z == size[2] - 1));
    for (int64_t i = 0; i < padding->count && !is; i++)
        is = spim_pad_span(&padding->pads[i], y, z, (int64_t[]){gap.start, gap.stop});
    return is;
}

/* `owner` is 0 before a hole's first run. */
static int64_t owner_with(int64_t owner, spim_voxel_run gap, const spim_runs *runs)
{
    const int64_t height = runs->size[1], beside[] = {0, -1, 1, -height, height};
    for (int n = 0; n < (runs->size[2] > 1 ? 5 : 3); n++) {
        const uint32_t row = (uint32_t)(gap.row + beside[n]);
        for (int64_t i = spim_runs_find(runs, row, gap.start - !n);
             i < runs->count && runs->items[i].row == row && runs->items[i].start < gap.stop + !n;
             i++) {
            if (owner && owner != runs->items[i].label) return NO_OWNER;
            owner = runs->items[i].label;
        }
    }
    return owner;
}

static spim_status add_holes(spim_runs *runs, const spim_runs *gaps, const spim_padding *padding,
                             spim_error *err)
{
    int64_t *owners = calloc((size_t)gaps->objects + 1, sizeof *owners);
    if (!owners) return spim_fail_memory(err, "the holes");
    const bool are_labels = spim_runs_differ(runs);
    for (int owns = 0; owns < 2; owns++)
        for (int64_t i = 0; i < gaps->count; i++) {
            int64_t *owner = &owners[gaps->items[i].label];
            if (*owner == NO_OWNER) continue;
            if (owns)
                *owner = are_labels ? owner_with(*owner, gaps->items[i], runs) : runs->items->label;
            else if (is_open(gaps->items[i], runs->size, padding))
                *owner = NO_OWNER;
        }
    spim_status status = SPIM_OK;
    for (int64_t i = 0; i < gaps->count && !status; i++) {
        spim_voxel_run hole = gaps->items[i];
        if (owners[hole.label] == NO_OWNER) continue;
        hole.label = (uint32_t)owners[hole.label];
        status = spim_runs_add(runs, hole, err);
    }
    free(owners);
    spim_runs_complete(runs);
    return status;
}

spim_status spim_runs_fill_holes(spim_runs *runs, const spim_padding *padding,
                                 spim_progress progress, spim_error *err)
{
    spim_runs gaps = {{runs->size[0], runs->size[1], runs->size[2]}};
    spim_status status = find_gaps(runs, &gaps, err);
    if (!status) status = spim_runs_label(&gaps, 1, progress, err);
    if (!status) status = add_holes(runs, &gaps, padding, err);
    spim_runs_clear(&gaps);
    return status;
}
