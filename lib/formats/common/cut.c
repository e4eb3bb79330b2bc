/* What is left of an acquisition that ended early. */
#include <stdlib.h>

#include "formats/common/missing.h"

bool spim_planes_are_plausible(spim_axes extent, int64_t count)
{
    enum { MOST_HOLES_FOR_A_PLANE = 64, MOST_PLANES = 1 << 24 };
    const uint64_t cells = spim_size_product((const int64_t[]){extent.t, extent.c, extent.z});
    return cells && cells <= (uint64_t)spim_min(MOST_HOLES_FOR_A_PLANE * (count + 64), MOST_PLANES);
}

/* The planes that a whole time point has: those of any time point; or if there is only one, those
 * at any channel's depths. The others are gaps. */
static spim_status find_usual(const spim_presence *all, spim_presence *usual, spim_error *err)
{
    const spim_axes shape = all->shape;
    SPIM_TRY(spim_presence_begin(usual, (spim_axes){1, shape.c, shape.z}, err));
    const int64_t planes = (shape.t > 1 ? shape.c : 1) * shape.z;
    for (int64_t i = 0; i < shape.t * shape.c * shape.z; i++)
        usual->present[i % planes] |= all->present[i];
    for (int64_t c = 1; c < shape.c && shape.t == 1; c++)
        memcpy(spim_presence_at(usual, 0, c, 0), usual->present, (size_t)shape.z);
    return SPIM_OK;
}

/* Whether the last time point lacks usual planes, and only its last, with either z or the channel
 * running fastest. */
static bool ends_early(const spim_presence *all, const spim_presence *usual, spim_axes shape)
{
    for (int z_is_fast = 0; z_is_fast < 2; z_is_fast++) {
        bool has_ended = false, goes_on = false;
        for (int64_t i = 0; i < shape.c * shape.z && !goes_on; i++) {
            const int64_t c = z_is_fast ? i / shape.z : i % shape.c,
                          z = z_is_fast ? i % shape.z : i / shape.c;
            const bool is_present = *spim_presence_at(all, shape.t - 1, c, z);
            goes_on = is_present && has_ended;
            has_ended |= !is_present && *spim_presence_at(usual, 0, c, z);
        }
        if (has_ended && !goes_on) return true;
    }
    return false;
}

/* Gives up the last time point; or else, within the only one, the last plane or the last channel.
 */
static spim_axes finished_part(const spim_presence *all, const spim_presence *usual)
{
    const spim_axes extent = all->shape;
    if (!ends_early(all, usual, extent)) return extent;
    spim_axes shape = {extent.t - 1, extent.c, extent.z};
    for (; shape.t; shape.t--)
        if (memchr(spim_presence_at(all, shape.t - 1, 0, 0), true, (size_t)(shape.c * shape.z)))
            return shape;
    for (int choice = 0; choice < 2 && extent.t == 1; choice++) {
        shape = (spim_axes){1, extent.c - choice, extent.z - !choice};
        if (shape.c && shape.z && !ends_early(all, usual, shape)) return shape;
    }
    return extent;
}

static bool is_blank(const spim_file *file, uint64_t offset)
{
    uint64_t bytes;
    return offset < file->size && !spim_file_read(file, offset, &bytes, sizeof bytes, NULL) &&
           !bytes;
}

bool spim_file_fades_out(const spim_file *file, uint64_t end, uint64_t next)
{
    return is_blank(file, next) && is_blank(file, end - sizeof(uint64_t));
}

spim_status spim_presence_finished(const spim_presence *presence, spim_axes *shape, spim_error *err)
{
    spim_presence usual;
    SPIM_TRY(find_usual(presence, &usual, err));
    *shape = finished_part(presence, &usual);
    free(usual.present);
    return SPIM_OK;
}
