#include "source/padding.h"

#include "base/growing.h"

spim_status spim_padding_add(spim_padding *padding, spim_pad pad, spim_error *err)
{
    SPIM_TRY(SPIM_RESERVE(padding->pads, padding->capacity, padding->count, err));
    padding->pads[padding->count++] = pad;
    return SPIM_OK;
}

bool spim_padding_fits_a_file(const spim_padding *padding)
{
    if (padding->count > SPIM_MAX_PADS) return false;
    /* Pads are counted by their time and channel, in a table whose size no file can claim. A volume
     * has at most the fullest count of each kind. */
    int counts[4093] = {0}, most[4] = {0};
    for (int64_t i = 0; i < padding->count; i++) {
        const spim_pad *pad = &padding->pads[i];
        const int64_t key[] = {pad->time, pad->channel};
        int *fullest = &most[2 * (pad->time == SPIM_EVERY) + (pad->channel == SPIM_EVERY)];
        *fullest =
            (int)spim_max(*fullest, ++counts[spim_hash(0, key, sizeof key) % SPIM_COUNT(counts)]);
    }
    return most[0] + most[1] + most[2] + most[3] <= SPIM_MAX_PADS_OF_A_VOLUME;
}

spim_pad spim_pad_of_box(int64_t time, int64_t channel, spim_box box)
{
    spim_pad pad = {time, channel, SPIM_PAD_SIDES};
    for (int axis = 0; axis < 3; axis++) {
        spim_half_space *low = &pad.sides[axis], *high = &pad.sides[3 + axis];
        low->normal.at[axis] = -1;
        low->offset = -(double)box.start[axis];
        high->normal.at[axis] = 1;
        high->offset = (double)box.stop[axis];
    }
    return pad;
}

spim_pad spim_pad_before(const spim_affine *map, spim_pad pad)
{
    for (int i = 0; i < pad.side_count; i++)
        pad.sides[i] = spim_half_space_before(map, pad.sides[i]);
    return pad;
}

bool spim_pad_span(const spim_pad *pad, int64_t y, int64_t z, int64_t span[2])
{
    const spim_vec first = {{0.5, (double)y + 0.5, (double)z + 0.5}};
    double start = (double)span[0], stop = (double)span[1];
    const spim_half_space *end = pad->sides + pad->side_count;
    /* Most rows miss most pads, which these sides tell without a division. */
    for (const spim_half_space *side = pad->sides; side < end; side++)
        if (side->normal.at[0] == 0 && spim_vec_dot(side->normal, first) > side->offset)
            return false;
    for (const spim_half_space *side = pad->sides; side < end && start < stop; side++) {
        const double slope = side->normal.at[0];
        if (slope == 0) continue;
        const double last = (side->offset - spim_vec_dot(side->normal, first)) / slope;
        if (slope > 0) stop = fmin(stop, floor(last) + 1);
        if (slope < 0) start = fmax(start, ceil(last));
    }
    if (start >= stop) return false;
    span[0] = (int64_t)start;
    span[1] = (int64_t)stop;
    return true;
}

static bool misses(spim_half_space side, spim_box box)
{
    double nearest = 0;
    for (int axis = 0; axis < 3; axis++)
        nearest += fmin(side.normal.at[axis] * ((double)box.start[axis] + 0.5),
                        side.normal.at[axis] * ((double)box.stop[axis] - 0.5));
    return nearest > side.offset;
}

spim_pad spim_pad_trimmed(spim_pad pad, spim_box box)
{
    int kept = 0;
    for (int i = 0; i < pad.side_count; i++) {
        const spim_half_space beyond = {spim_vec_scale(pad.sides[i].normal, -1),
                                        -pad.sides[i].offset};
        if (!misses(beyond, box)) pad.sides[kept++] = pad.sides[i];
    }
    pad.side_count = kept;
    return pad;
}

bool spim_pad_cut(spim_pad *pad, int axis, double wall, bool keeps_above)
{
    if (pad->side_count == SPIM_PAD_SIDES) return false;
    spim_half_space *side = &pad->sides[pad->side_count++];
    *side = (spim_half_space){.offset = keeps_above ? -wall : wall};
    side->normal.at[axis] = keeps_above ? -1 : 1;
    return true;
}

static bool may_meet(const spim_pad *pad, int64_t time, int64_t channel, spim_box box)
{
    bool meets = spim_pad_applies(pad, time, channel);
    for (int side = 0; side < pad->side_count && meets; side++)
        meets = !misses(pad->sides[side], box);
    return meets;
}

bool spim_padding_meets(const spim_padding *padding, int64_t time, int64_t channel, spim_box box)
{
    for (int64_t i = 0; i < padding->count; i++)
        if (may_meet(&padding->pads[i], time, channel, box)) return true;
    return false;
}

spim_status spim_padding_select(const spim_padding *padding, int64_t time, int64_t channel,
                                spim_box box, spim_padding *part, spim_error *err)
{
    for (int64_t i = 0; i < padding->count; i++)
        if (may_meet(&padding->pads[i], time, channel, box))
            SPIM_TRY(spim_padding_add(part, padding->pads[i], err));
    return SPIM_OK;
}

typedef struct {
    int64_t start, stop;
} stretch;

/* Counted from the row's first value. It may be empty. */
static stretch padded_in_row(const spim_pad *pad, int64_t time, int64_t channel,
                             const int64_t start[3], int64_t count)
{
    int64_t span[2] = {start[0], start[0] + count};
    if (!spim_pad_applies(pad, time, channel) || !spim_pad_span(pad, start[1], start[2], span))
        return (stretch){0};
    return (stretch){span[0] - start[0], span[1] - start[0]};
}

void spim_padding_blank(const spim_padding *padding, int64_t time, int64_t channel,
                        const int64_t start[3], double *values, int64_t count)
{
    for (int64_t i = 0; i < padding->count; i++) {
        const stretch padded = padded_in_row(&padding->pads[i], time, channel, start, count);
        for (int64_t x = padded.start; x < padded.stop; x++) values[x] = NAN;
    }
}

void spim_padding_blank_floats(const spim_padding *padding, int64_t time, int64_t channel,
                               const int64_t start[3], float *values, int64_t count)
{
    for (int64_t i = 0; i < padding->count; i++) {
        const stretch padded = padded_in_row(&padding->pads[i], time, channel, start, count);
        for (int64_t x = padded.start; x < padded.stop; x++) values[x] = NAN;
    }
}
