/* ScanImage. Its pages run through channels, repeated frames, slices and volumes, as lines such as
 * "SI.hStackManager.numSlices = 20" say. */
#include <inttypes.h>

#include "formats/common/units.h"
#include "formats/tiff/imagej.h"

enum { MOST_CHANNELS = 64 };

/* The rest of the line; empty without one. */
static spim_phrase setting(const char *header, const char *name)
{
    spim_phrase key, value = {""};
    spim_format(key.text, sizeof key.text, "SI.%s = ", name);
    const char *at = strstr(header, key.text);
    if (at) at += strlen(key.text);
    if (at)
        spim_format(value.text, sizeof value.text, "%.*s",
                    (int)spim_size_min(strcspn(at, "\r\n"), 300), at);
    return value;
}

static double number(const char *header, const char *name, double absent)
{
    const spim_phrase value = setting(header, name);
    if (strcmp(value.text, "true") == 0 || strcmp(value.text, "false") == 0)
        return *value.text == 't';
    return spim_stated_number(value.text, absent);
}

static int64_t count(const char *header, const char *name, int64_t absent)
{
    return (int64_t)fmin(fmax(number(header, name, (double)absent), 1), SPIM_TIFF_MAX_PAGES);
}

/* The id-th, from 1, of a list such as {'GFP' 'RFP'}. */
static spim_phrase quoted(spim_phrase list, double id)
{
    spim_phrase item = {""};
    char *rest = list.text;
    for (int piece = 0; rest; piece++) {
        const char *text = spim_split(&rest, '\'');
        if (piece == 2 * id - 1) spim_format(item.text, sizeof item.text, "%s", text);
    }
    return item;
}

/* `ids` count from 1 among all the microscope's channels, whose settings the header lists. */
static spim_status read_channels(const char *header, const double *ids, int channels,
                                 spim_tiff_image *image, spim_error *err)
{
    double ends[2 * MOST_CHANNELS];
    const int ranges =
        spim_numbers_in(setting(header, "hChannels.channelLUT").text, '.', ends, SPIM_COUNT(ends)) /
        2;
    for (int c = 0; c < channels; c++) {
        SPIM_TRY(spim_tiff_image_channel(
            image, c, quoted(setting(header, "hChannels.channelName"), ids[c]).text, -1, err));
        if (ids[c] < 1 || ids[c] > ranges) continue;
        const double *range = &ends[2 * (size_t)ids[c] - 2];
        SPIM_TRY(spim_tiff_image_window(image, c, range[0], range[1], err));
    }
    return SPIM_OK;
}

static spim_status read_stamps(const spim_tiff_look *look, spim_tiff_image *image, spim_error *err)
{
    for (int64_t i = 0; i < image->count && image->info.shape.t > 1; i++) {
        const spim_tiff_plane *plane = &image->planes[i];
        if (plane->c || plane->z) continue;
        SPIM_TRY(spim_stamps_add(&image->stamps, plane->t,
                                 spim_raw_noted(look->file, look->raw,
                                                look->tiff->pages[plane->page].directory,
                                                TIFFTAG_IMAGEDESCRIPTION, "frameTimestamps_sec"),
                                 err));
    }
    return SPIM_OK;
}

spim_status spim_describe_scanimage(const spim_tiff_look *look, spim_tiff_image *image,
                                    spim_error *err)
{
    if (!look->first) return SPIM_OK;
    const char *header = spim_tiff_text(look->first, TIFFTAG_SOFTWARE);
    if (!strstr(header, "SI.hChannels."))
        header = spim_tiff_text(look->first, TIFFTAG_IMAGEDESCRIPTION);
    double ids[MOST_CHANNELS];
    const int channels =
        spim_numbers_in(setting(header, "hChannels.channelSave").text, '.', ids, SPIM_COUNT(ids));
    if (!channels) return SPIM_OK;
    SPIM_TRY(spim_tiff_set_scan(look->set, look->tiff, true, err));

    /* A fast stack has frames between its volumes, in which the focus flies back. */
    const bool is_fast = number(header, "hFastZ.enable", 0) != 0;
    int64_t slices =
        count(header, "hStackManager.actualNumSlices", count(header, "hStackManager.numSlices", 1));
    if (number(header, "hStackManager.enable", 1) == 0) slices = 1;
    int64_t repeats = count(header, "hStackManager.framesPerSlice", 1) /
                      count(header, "hScan2D.logAverageFactor", 1);
    if (slices == 1 || is_fast || repeats < 1) repeats = 1;
    int64_t steps = slices;
    if (is_fast && slices > 1 && number(header, "hFastZ.discardFlybackFrames", 1) != 0)
        steps += (int64_t)fmin(fmax(number(header, "hFastZ.numDiscardFlybackFrames", 0), 0), 1000);
    const int64_t volumes =
        spim_ceil_div(spim_tiff_count_pages(look->tiff, 0), steps * repeats * channels);
    const spim_dims order = {4, {volumes, steps, repeats, channels}, "TZTC"};
    SPIM_TRY(spim_tiff_image_fill(image, look->tiff, 0, &order, 0, err));
    spim_tiff_image_keep_planes(image, slices);

    spim_source_info *info = &image->info;
    info->format = "scanimage";
    spim_tiff_calibrate(look->first, &(spim_imagej){0}, look->request, image);
    if (slices > 1)
        info->voxel_size_um[2] = fabs(number(header, "hStackManager.actualStackZStepSize",
                                             number(header, "hStackManager.stackZStepSize", 0)));
    if (is_fast || slices == 1)
        info->time_interval_s = number(header, "hRoiManager.scanFramePeriod", 0) *
                                (double)(steps * count(header, "hScan2D.logAverageFactor", 1));
    SPIM_TRY(read_channels(header, ids, channels, image, err));
    SPIM_TRY(read_stamps(look, image, err));
    spim_log(look->request->logger, SPIM_LOG_NOTE,
             "reading '%s' by its ScanImage header: channels %d, planes %" PRId64
             ", time points %" PRId64,
             look->tiff->path, channels, slices, info->shape.t);
    return SPIM_OK;
}
