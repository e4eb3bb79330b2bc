/* What TIFF's own tags say of the pixel size and the colours. */
#include "formats/tiff/imagej.h"

/* What programs write when they know no pixel size. */
static bool is_placeholder(double resolution, double unit_um)
{
    static const double for_print[] = {72, 96, 144, 150, 300, 600};
    double per_inch = resolution * 25400 / unit_um;
    for (int i = 0; i < SPIM_COUNT(for_print); i++)
        if (fabs(per_inch - for_print[i]) < 0.05) return true;
    return per_inch < 72;
}

static double pixel_size_um(TIFF *tiff, const spim_imagej *imagej, int axis)
{
    float resolution = 0;
    uint16_t unit = RESUNIT_NONE;
    TIFFGetField(tiff, axis ? TIFFTAG_YRESOLUTION : TIFFTAG_XRESOLUTION, &resolution);
    TIFFGetField(tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
    double tag_um = unit == RESUNIT_CENTIMETER ? 1e4 : (unit == RESUNIT_INCH ? 25400 : 0);
    double described_um = imagej->unit_um[axis];

    if (imagej->pixel[axis] > 0) return imagej->pixel[axis] * described_um;
    if (!(resolution > 0)) return described_um;
    if (tag_um > 0 && !is_placeholder(resolution, tag_um)) return tag_um / resolution;
    if (unit == RESUNIT_CENTIMETER) return described_um > 0 ? tag_um / resolution : 0;
    /* Inches are also what writers put when they are given no unit. */
    return unit == RESUNIT_INCH && resolution >= 72 ? 0 : described_um / resolution;
}

/* In the unit that the resolution has where it names none. */
static double pixel_side(TIFF *tiff, const spim_imagej *imagej, int axis)
{
    if (imagej->pixel[axis] > 0) return imagej->pixel[axis];
    float resolution = 0;
    TIFFGetField(tiff, axis ? TIFFTAG_YRESOLUTION : TIFFTAG_XRESOLUTION, &resolution);
    return resolution > 0 && resolution < 72 ? spim_round_to_digits(1.0 / resolution, 7) : 1;
}

void spim_tiff_calibrate(TIFF *tiff, const spim_imagej *imagej, const spim_open_request *request,
                         spim_tiff_image *image)
{
    double *size = image->info.voxel_size_um;
    for (int axis = 0; axis < 2; axis++) /* the tags hold no more than a float's digits */
        size[axis] = spim_round_to_digits(pixel_size_um(tiff, imagej, axis), 7);
    image->z_step_is_assumed = size[0] > 0 && imagej->spacing == 0 && imagej->unit_um[2] > 0;
    size[2] = spim_round_to_digits(
        (image->z_step_is_assumed ? 1 : imagej->spacing) * imagej->unit_um[2], 15);
    if (imagej->has_origin) {
        image->origin_kind = SPIM_ORIGIN_IN_VOXELS;
        image->origin = spim_vec_scale(imagej->origin, -1);
    }
    if (imagej->present && size[0] == 0 && size[2] == 0)
        image->proportions =
            (spim_vec){{pixel_side(tiff, imagej, 0), pixel_side(tiff, imagej, 1),
                        imagej->spacing > 0 ? imagej->spacing : pixel_side(tiff, imagej, 0)}};
    else if (size[2] == 0 && imagej->spacing > 0 && imagej->spacing != 1)
        spim_log(
            request->logger, SPIM_LOG_WARNING,
            "'%s' states a z step of %g in no known unit, so it is not used (--voxel-size sets it)",
            request->path, imagej->spacing);
}

spim_status spim_tiff_name_samples(TIFF *tiff, spim_tiff_image *image, spim_error *err)
{
    static const char *const names[] = {"red", "green", "blue"};
    const spim_tiff_storage storage = spim_tiff_storage_of(tiff);
    uint16_t extras = 0, *kinds = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    bool has_alpha = extras == 1 && kinds[0] != EXTRASAMPLE_UNSPECIFIED && !storage.via_rgba;
    bool is_rgb = storage.photometric == PHOTOMETRIC_RGB || storage.via_rgba;
    int64_t colors = image->info.shape.c - has_alpha;
    if (image->info.shape.c != storage.kind.samples) return SPIM_OK;

    for (int c = 0; is_rgb && colors == 3 && c < 3; c++)
        SPIM_TRY(spim_tiff_image_channel(image, c, names[c], 0xFF0000 >> 8 * c, err));
    if (!has_alpha) return SPIM_OK;
    if (colors == 1) SPIM_TRY(spim_tiff_image_channel(image, 0, NULL, 0xFFFFFF, err));
    return spim_tiff_image_channel(image, colors, "alpha", 0, err); /* black adds nothing */
}
