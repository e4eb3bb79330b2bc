/* Which planes of an image its files hold. */
#include <inttypes.h>

#include "formats/tiff/image.h"

spim_status spim_tiff_image_cut(spim_tiff_image *image, const spim_open_request *request,
                                spim_presence *presence, spim_error *err)
{
    spim_axes extent = {0};
    const spim_tiff_plane *planes = image->planes;
    for (int64_t i = 0; i < image->count; i++)
        extent = (spim_axes){spim_max(extent.t, (int64_t)planes[i].t + 1),
                             spim_max(extent.c, (int64_t)planes[i].c + 1),
                             spim_max(extent.z, (int64_t)planes[i].z + 1)};
    if (!spim_planes_are_plausible(extent, image->count))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' holds only %" PRId64
                         " of the planes that it describes; its other files "
                         "must lie beside it, under their own names",
                         request->path, image->count);
    SPIM_TRY(spim_presence_begin(presence, extent, err));
    for (int64_t i = 0; i < image->count; i++)
        *spim_presence_at(presence, planes[i].t, planes[i].c, planes[i].z) = true;

    spim_axes shape;
    SPIM_TRY(spim_presence_finished(presence, &shape, err));
    spim_warn_cut_short(request, image->info.shape, shape);
    image->info.shape = shape;
    return SPIM_OK;
}
