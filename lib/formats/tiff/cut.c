/* What is left of an acquisition that ended early. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/tiff/image.h"

/* Beyond this, the planes are so scattered that the metadata cannot be right. */
enum { MOST_HOLES_FOR_A_PLANE = 64 };

/* The planes that a whole time point has: those of any time point; or if there is only one, those
 * at any channel's depths. The others are gaps. */
static spim_status find_usual(const spim_tiff_image *image, spim_axes shape, spim_presence *usual,
                              spim_error *err)
{
    SPIM_TRY(spim_presence_begin(usual, (spim_axes){1, shape.c, shape.z}, err));
    for (const spim_tiff_plane *plane = image->planes; plane < image->planes + image->count;
         plane++)
        *spim_presence_at(usual, 0, shape.t > 1 ? plane->c : 0, plane->z) = true;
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

spim_status spim_tiff_image_cut(spim_tiff_image *image, const spim_open_request *request,
                                spim_presence *presence, spim_error *err)
{
    spim_axes extent = {0};
    const spim_tiff_plane *planes = image->planes;
    for (int64_t i = 0; i < image->count; i++)
        extent = (spim_axes){spim_max(extent.t, (int64_t)planes[i].t + 1),
                             spim_max(extent.c, (int64_t)planes[i].c + 1),
                             spim_max(extent.z, (int64_t)planes[i].z + 1)};
    const uint64_t cells = spim_size_product((const int64_t[]){extent.t, extent.c, extent.z});
    if (!cells || cells > spim_size_min(MOST_HOLES_FOR_A_PLANE * (uint64_t)(image->count + 64),
                                        SPIM_TIFF_MAX_PAGES))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' holds only %" PRId64
                         " of the planes that it describes; its other files "
                         "must lie beside it, under their own names",
                         request->path, image->count);
    SPIM_TRY(spim_presence_begin(presence, extent, err));
    for (int64_t i = 0; i < image->count; i++)
        *spim_presence_at(presence, planes[i].t, planes[i].c, planes[i].z) = true;

    spim_presence usual;
    SPIM_TRY(find_usual(image, extent, &usual, err));
    const spim_axes shape = finished_part(presence, &usual);
    free(usual.present);
    spim_warn_cut_short(request, image->info.shape, shape);
    image->info.shape = shape;
    return SPIM_OK;
}
