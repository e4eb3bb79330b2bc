/* MetaMorph STK: one directory for all planes, and its own tags for the calibration. */
#include <inttypes.h>

#include "formats/common/units.h"
#include "formats/tiff/image.h"

enum {
    TAG_SETTINGS = 33628,
    IS_CALIBRATED = 3,
    X_SIZE = 4,
    Y_SIZE = 5,
    UNIT = 6,
    MOST_SETTINGS = 4096
};
enum {
    PLANE_BYTES = 24,
    DAY = 8,
    MILLISECONDS = 12
}; /* of a plane's record, which starts with its z step */

static double fraction_at(const spim_file *file, uint64_t offset)
{
    const int32_t over = (int32_t)spim_raw_word(file, offset + 4);
    return over ? fabs((double)(int32_t)spim_raw_word(file, offset) / over) : 0;
}

/* The settings are pairs of an id and a value or offset. Returns the unit in micrometres. */
static double read_pixel_size(const spim_file *file, spim_raw_tag settings, double size_um[2])
{
    bool is_calibrated = true;
    char unit[32] = "";
    for (uint64_t i = 0; i < spim_size_min(settings.count, MOST_SETTINGS); i++) {
        const uint32_t id = spim_raw_word(file, settings.offset + 8 * i);
        const uint64_t value = spim_raw_word(file, settings.offset + 8 * i + 4);
        if (id == IS_CALIBRATED) is_calibrated = value;
        if (id == X_SIZE || id == Y_SIZE) size_um[id - X_SIZE] = fraction_at(file, value);
        if (id == UNIT)
            spim_file_read(file, value + 4, unit,
                           spim_size_min(spim_raw_word(file, value), sizeof unit - 1), NULL);
    }
    const double unit_um = is_calibrated ? spim_micrometres_in(unit) : 0;
    for (int axis = 0; axis < 2; axis++) size_um[axis] *= unit_um;
    return unit_um;
}

/* Of a plane, since the first. */
static double seconds_at(const spim_file *file, spim_raw_tag records, uint64_t plane)
{
    const uint64_t first = records.offset, own = first + plane * PLANE_BYTES;
    const double days = (double)spim_raw_word(file, own + DAY) - spim_raw_word(file, first + DAY);
    return (86400e3 * days + spim_raw_word(file, own + MILLISECONDS) -
            spim_raw_word(file, first + MILLISECONDS)) /
           1e3;
}

spim_status spim_describe_stk(const spim_tiff_look *look, spim_tiff_image *image, spim_error *err)
{
    const spim_raw_tag settings = spim_raw_find(look->raw, TAG_SETTINGS);
    const spim_raw_tag records = spim_raw_find(look->raw, SPIM_TAG_STK_PLANES);
    if (look->raw->big_endian || (!settings.count && !records.count)) return SPIM_OK;
    spim_tiff_file *tiff = look->tiff;
    SPIM_TRY(spim_tiff_set_scan(look->set, tiff, true, err));
    const int64_t planes =
        spim_max((int64_t)spim_size_min(records.count, INT32_MAX), spim_tiff_count_pages(tiff, 0));
    if (planes > tiff->count && !tiff->pages[0].plain)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' is a compressed or colour MetaMorph stack, which is not supported; "
                         "convert it with 'bfconvert IN OUT.ome.tif'",
                         tiff->path);

    spim_source_info *info = &image->info;
    info->format = "stk";
    const double unit_um = read_pixel_size(look->file, settings, info->voxel_size_um);
    const double step = records.count > 1 ? fraction_at(look->file, records.offset) : 0;
    const bool is_in_time =
        step == 0 && records.count > 1 && seconds_at(look->file, records, records.count - 1) > 0;
    info->voxel_size_um[2] = step * unit_um;
    if (is_in_time) {
        for (uint64_t t = 0; t < spim_size_min(records.count, (uint64_t)tiff->count); t++)
            SPIM_TRY(spim_stamps_add(&image->stamps, (int64_t)t, seconds_at(look->file, records, t),
                                     err));
        spim_log(look->request->logger, SPIM_LOG_NOTE,
                 "the %" PRId64 " planes of '%s' have no z step; taking them as time points "
                 "(--input-axes Z makes them a stack)",
                 planes, tiff->path);
    }
    const spim_dims order = {2, {planes, tiff->kinds[0].samples}, {is_in_time ? 'T' : 'Z', 'C'}};
    return spim_tiff_image_fill(image, tiff, 0, &order, 0, err);
}
