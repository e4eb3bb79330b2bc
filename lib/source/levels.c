/* The levels of a pyramid: their factors, their place in the world, and their padding. */
#include <stdlib.h>

#include "source/source.h"

/* Writers divide by a whole factor, mostly a power of two, and round either way. */
static double factor_between(int64_t finest, int64_t side)
{
    double ratio = (double)finest / (double)spim_max(side, 1);
    const double guesses[] = {exp2(round(log2(ratio))), round(ratio)};
    for (int i = 0; i < SPIM_COUNT(guesses); i++)
        if (guesses[i] >= 1 && fabs((double)finest / guesses[i] - (double)side) < 1)
            return guesses[i];
    return ratio;
}

spim_level spim_level_of_size(const int64_t finest[3], const int64_t size[3])
{
    spim_level level = {0};
    for (int axis = 0; axis < 3; axis++) {
        level.size[axis] = size[axis];
        level.factor[axis] = factor_between(finest[axis], size[axis]);
    }
    return level;
}

spim_affine spim_level_map(const spim_level *level)
{
    spim_affine map = {0};
    for (int axis = 0; axis < 3; axis++) {
        map.column[axis].at[axis] = level->factor[axis];
        map.shift.at[axis] = level->shift[axis];
    }
    return map;
}

static bool is_coarser_level(const spim_source *source)
{
    return source->info.level_count > 1 && source->opened_as.level > 0;
}

spim_affine spim_finest_from_level(const spim_source *source)
{
    return is_coarser_level(source) ? spim_level_map(&source->levels[source->opened_as.level])
                                    : spim_affine_identity();
}

spim_box spim_finest_box(const spim_source *source)
{
    spim_box box = spim_source_box(source);
    if (is_coarser_level(source)) memcpy(box.stop, source->levels->size, sizeof box.stop);
    return box;
}

/* A level's voxel is padding if its whole block is, so each side moves in to the block's farthest
 * voxel. The last block along an axis may be short: with that axis's bit in `ends`, the pad holds
 * for those blocks alone. False if it adds nothing to the one without the bit. */
static bool coarsen(spim_pad *pad, const spim_level *finest, const spim_level *level, int ends)
{
    const int sides = pad->side_count;
    for (int axis = 0; axis < 3; axis++) {
        const double factor = level->factor[axis], last = (double)(level->size[axis] - 1),
                     start = last * factor + level->shift[axis],
                     lacking = ends >> axis & 1 ? start + factor - (double)finest->size[axis] : 0;
        bool gains = false;
        for (spim_half_space *side = pad->sides; side < pad->sides + sides; side++) {
            const double slope = side->normal.at[axis];
            side->offset += fmax(slope, 0) * lacking - fabs(slope) * (factor - 1) / 2;
            gains |= slope > 0 && lacking > 0;
        }
        if (ends >> axis & 1 && !(gains && spim_pad_cut(pad, axis, start, true))) return false;
    }
    const spim_affine map = spim_level_map(level);
    *pad = spim_pad_before(&map, *pad);
    return true;
}

static spim_status coarsen_padding(spim_source *source, const spim_level *level, spim_error *err)
{
    const spim_level *finest = source->levels;
    const spim_box whole = {.stop = {finest->size[0], finest->size[1], finest->size[2]}};
    const spim_padding fine = source->padding;
    source->padding = (spim_padding){0};
    spim_status status = SPIM_OK;
    for (int64_t i = 0; i < fine.count; i++)
        for (int ends = 0; ends < 8 && !status; ends++) {
            spim_pad pad = spim_pad_trimmed(fine.pads[i], whole);
            if (coarsen(&pad, finest, level, ends) &&
                spim_padding_meets(&(spim_padding){&pad, 1}, pad.time, pad.channel,
                                   spim_source_box(source)))
                status = spim_padding_add(&source->padding, pad, err);
        }
    free(fine.pads);
    return status;
}

spim_status spim_source_set_levels(spim_source *source, const spim_level *levels, int count,
                                   int level, spim_error *err)
{
    memcpy(source->levels, levels, (size_t)count * sizeof *levels);
    source->info.level_count = count;
    const spim_affine finest_from_voxel = spim_level_map(&levels[level]);
    for (int axis = 0; axis < 3; axis++)
        source->info.voxel_size_um[axis] *= levels[level].factor[axis];
    spim_source_remap(source, NULL, &finest_from_voxel);
    return level ? coarsen_padding(source, &levels[level], err) : SPIM_OK;
}
