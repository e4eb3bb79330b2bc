/* ScanImage. Its pages run through channels, repeated frames, slices and volumes, as lines such as
 * "SI.hStackManager.numSlices = 20" say. After so many frames they run on in the next of its files,
 * NAME_ACQUISITION_NUMBER.tif, even within a volume. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/units.h"
#include "formats/tiff/imagej.h"
#include "os/path.h"

enum { MOST_CHANNELS = 64, MOST_FILES = 99999 };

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

static spim_status read_stamps(spim_tiff_image *image, spim_error *err)
{
    spim_tiff_lease lease = {0};
    spim_raw_directory raw;
    spim_status status = SPIM_OK;
    for (int64_t i = 0; i < image->count && image->info.shape.t > 1 && !status; i++) {
        const spim_tiff_plane *plane = &image->planes[i];
        if (plane->c || plane->z || !plane->file->is_scanned) continue;
        if (plane->file != lease.owner) {
            spim_tiff_give_back(&lease);
            status = spim_tiff_borrow(plane->file, &lease, err);
            if (!status) status = spim_raw_first(lease.file, &raw, err);
        }
        if (!status)
            status = spim_stamps_add(
                &image->stamps, plane->t,
                spim_raw_noted(lease.file, &raw, plane->file->pages[plane->page].directory,
                               TIFFTAG_IMAGEDESCRIPTION, "frameTimestamps_sec"),
                err);
    }
    spim_tiff_give_back(&lease);
    return status;
}

typedef struct {
    int64_t channels, repeats, slices;
    int64_t frames; /* of a volume, with those in which the focus of a fast stack flies back */
    bool is_fast;
    int64_t pages_per_file; /* 0 if there is only one file */
} layout;

/* From 1; 0 for a name without the two numbers. */
static int64_t file_number(const char *path)
{
    const char *name = spim_path_name(path), *at = spim_path_extension(path);
    int64_t number = 0;
    for (int part = 0; part < 2; part++) {
        const char *end = at;
        while (at > name && spim_is_digit(at[-1])) at--;
        if (at == end || at == name || at[-1] != '_') return 0;
        if (!part) number = strtoll(at, NULL, 10);
        at--;
    }
    return number <= MOST_FILES ? number : 0;
}

static layout layout_of(const char *header, int channels, const spim_tiff_look *look)
{
    layout self = {channels, .is_fast = number(header, "hFastZ.enable", 0) != 0};
    self.slices =
        count(header, "hStackManager.actualNumSlices", count(header, "hStackManager.numSlices", 1));
    if (number(header, "hStackManager.enable", 1) == 0) self.slices = 1;
    self.repeats = count(header, "hStackManager.framesPerSlice", 1) /
                   count(header, "hScan2D.logAverageFactor", 1);
    /* A fast stack may keep the repeats of an earlier slow one in its header. */
    const bool repeats_hold =
        !self.is_fast || count(header, "hStackManager.numFramesPerVolume", 1) ==
                             self.slices * count(header, "hStackManager.framesPerSlice", 1);
    if (self.slices == 1 || !repeats_hold || self.repeats < 1) self.repeats = 1;
    self.frames = self.slices * self.repeats;
    if (self.is_fast && self.slices > 1 && number(header, "hFastZ.discardFlybackFrames", 1) != 0)
        self.frames +=
            (int64_t)fmin(fmax(number(header, "hFastZ.numDiscardFlybackFrames", 0), 0), 1000);
    if (!(number(header, "hScan2D.logFramesPerFile", 0) >= 1) || !file_number(look->tiff->path))
        return self;
    /* A whole file tells whether frames that were averaged count as one. */
    const int64_t stated = channels * count(header, "hScan2D.logFramesPerFile", 1),
                  held = look->tiff->count;
    self.pages_per_file =
        held > stated || held * count(header, "hScan2D.logAverageFactor", 1) == stated ? held
                                                                                       : stated;
    return self;
}

/* `start` is the number of the file's first page, from the first volume that is read. */
static spim_status add_pages(const layout *self, spim_tiff_file *file, int64_t start,
                             spim_tiff_image *image, spim_error *err)
{
    const int64_t pages = file->is_scanned ? file->count : self->pages_per_file;
    for (int64_t page = 0, at = start; page < pages; page++) {
        if (file->is_scanned && file->pages[page].kind != 0) continue;
        const int64_t c = at % self->channels, frame = at / self->channels,
                      volume = frame / self->frames, z = frame % self->frames / self->repeats,
                      t = volume * self->repeats + frame % self->frames % self->repeats;
        if (at++ < 0 || z >= self->slices || t >= INT32_MAX) continue;
        image->info.shape.t = spim_max(image->info.shape.t, t + 1);
        SPIM_TRY(spim_tiff_image_add(
            image, (spim_tiff_plane){file, (uint64_t)page, 0, (int32_t)t, (int32_t)c, (int32_t)z},
            err));
    }
    return SPIM_OK;
}

static spim_status add_files(const layout *self, const spim_tiff_look *look, spim_tiff_image *image,
                             spim_error *err)
{
    const spim_names *run = look->set->run;
    spim_logger *logger = look->request->logger;
    const int64_t first = file_number(look->tiff->path), volume = self->frames * self->channels,
                  skipped = (volume - (first - 1) * self->pages_per_file % volume) % volume;
    image->info.shape = (spim_axes){1, self->channels, self->slices};
    SPIM_TRY(add_pages(self, look->tiff, -skipped, image, err));
    for (int64_t i = 1; run && i < run->count; i++) {
        spim_tiff_file *file;
        spim_error why;
        SPIM_TRY(spim_tiff_set_file(look->set, run->items[i], &file, err));
        const spim_status status = spim_tiff_set_scan(look->set, file, i == run->count - 1, &why);
        if (status && status != SPIM_ERR_FORMAT) return spim_fail(err, status, "%s", why.message);
        if (status)
            spim_log(logger, SPIM_LOG_WARNING, "a file is left out: %s", why.message);
        else
            SPIM_TRY(add_pages(self, file,
                               (file_number(file->path) - first) * self->pages_per_file - skipped,
                               image, err));
    }
    if (skipped && !image->count)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' holds only a part of a volume; open its folder", look->tiff->path);
    if (skipped)
        spim_log(logger, SPIM_LOG_WARNING,
                 "'%s' begins within a volume, so its first %" PRId64
                 " page(s) are left out; its folder opens the whole acquisition",
                 look->tiff->path, skipped);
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
    const layout pages = layout_of(header, channels, look);
    spim_source_info *info = &image->info;
    info->format = "scanimage";
    image->is_split = pages.pages_per_file;
    if (look->set->is_surveying && image->is_split) return SPIM_OK;
    SPIM_TRY(add_files(&pages, look, image, err));

    spim_tiff_calibrate(look->first, &(spim_imagej){0}, look->request, image);
    if (pages.slices > 1)
        info->voxel_size_um[2] = fabs(number(header, "hStackManager.actualStackZStepSize",
                                             number(header, "hStackManager.stackZStepSize", 0)));
    if ((pages.is_fast && pages.repeats == 1) || pages.slices == 1)
        info->time_interval_s =
            number(header, "hRoiManager.scanFramePeriod", 0) *
            (double)(pages.frames * count(header, "hScan2D.logAverageFactor", 1));
    SPIM_TRY(read_channels(header, ids, channels, image, err));
    SPIM_TRY(read_stamps(image, err));
    spim_log(look->request->logger, SPIM_LOG_NOTE,
             "reading '%s' by its ScanImage header: channels %d, planes %" PRId64
             ", time points %" PRId64,
             look->tiff->path, channels, pages.slices, info->shape.t);
    return SPIM_OK;
}
