/* What is left of an acquisition whose planes are not all there. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/tiff/image.h"

/* Beyond this, the planes are so scattered that the metadata cannot be right. */
enum { MOST_HOLES_FOR_A_PLANE = 64 };

typedef struct {
    spim_axes extent; /* up to the last plane that is there */
    bool *present;
} census;

static bool *cell(const census *all, int64_t t, int64_t c, int64_t z)
{
    return &all->present[(t * all->extent.c + c) * all->extent.z + z];
}

static int64_t holes_at(const census *all, int64_t t, spim_axes shape, spim_axes *first)
{
    int64_t holes = 0;
    for (int64_t c = 0; c < shape.c; c++)
        for (int64_t z = 0; z < shape.z; z++)
            if (!*cell(all, t, c, z) && !holes++) *first = (spim_axes){t, c, z};
    return holes;
}

/* Gives up the last time points; or else, within the first, the last plane or the last channel. */
static spim_axes whole_part(const census *all)
{
    const spim_axes extent = all->extent;
    for (int choice = 0; choice < 3; choice++) {
        spim_axes shape = {extent.t, extent.c - (choice == 2), extent.z - (choice == 1)}, hole;
        while (shape.t && holes_at(all, shape.t - 1, shape, &hole)) shape.t--;
        if (shape.t && shape.c && shape.z) return shape;
    }
    return extent;
}

static void warn_of_holes(const census *all, spim_axes shape, const spim_open_request *request)
{
    int64_t holes = 0;
    spim_axes first = {0};
    for (int64_t t = shape.t - 1; t >= 0; t--) holes += holes_at(all, t, shape, &first);
    if (holes)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' is missing %" PRId64 " of its planes, the first at time point %" PRId64
                 ", channel %" PRId64 ", z %" PRId64 "; they are black",
                 request->path, holes, first.t, first.c, first.z);
}

spim_status spim_tiff_image_cut(spim_tiff_image *image, const spim_open_request *request,
                                spim_error *err)
{
    census all = {{0}};
    const spim_tiff_plane *planes = image->planes;
    for (int64_t i = 0; i < image->count; i++)
        all.extent = (spim_axes){spim_max(all.extent.t, (int64_t)planes[i].t + 1),
                                 spim_max(all.extent.c, (int64_t)planes[i].c + 1),
                                 spim_max(all.extent.z, (int64_t)planes[i].z + 1)};
    const uint64_t cells =
        spim_size_product((const int64_t[]){all.extent.t, all.extent.c, all.extent.z});
    if (!cells || cells > spim_size_min(MOST_HOLES_FOR_A_PLANE * (uint64_t)(image->count + 64),
                                        SPIM_TIFF_MAX_PAGES))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' holds only %" PRId64
                         " of the planes that it describes; its other files "
                         "must lie beside it, under their own names",
                         request->path, image->count);
    all.present = calloc(cells, sizeof *all.present);
    if (!all.present) return spim_fail_memory(err, "the list of planes");
    for (int64_t i = 0; i < image->count; i++)
        *cell(&all, planes[i].t, planes[i].c, planes[i].z) = true;

    const spim_axes shape = whole_part(&all);
    spim_warn_cut_short(request, image->info.shape, shape);
    warn_of_holes(&all, shape, request);
    image->info.shape = shape;
    free(all.present);
    return SPIM_OK;
}
