#include "job/video.h"

#include <math.h>
#include <stdlib.h>

#include "base/error_scope.h"
#include "formats/replacing.h"
#include "os/output.h"
#include "os/path.h"
#include "os/process.h"
#include "os/system.h"

enum { DEFAULT_FPS = 24, MOST_FPS = 1000, MOST_WORDS = 64, WIDELY_PLAYED_PIXELS = 4096 * 2304 };
#define LEAST_FPS 0.01
/* By default a short movie is slowed, so that it can be watched. */
enum { SHORTEST_SECONDS = 2, SLOWEST_DEFAULT_FPS = 2 };
#define LARGEST_PALETTE_BACKLOG (1024 * SPIM_MIB)

/* Players assume BT.709 for large pictures and BT.601 for small ones, unless they are told. The
 * pixels are sRGB, which has BT.709's primaries but a transfer curve of its own. */
#define BT709 "-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1"

typedef struct {
    const char *extension;
    bool is_yuv, keeps_alpha;
    double most_fps;
    const char *words[24];
} container;

/* clang-format off */
static const container containers[] = {
    {".mp4", .is_yuv = true, .most_fps = MOST_FPS,
     .words = {"-c:v", "libx264", "-preset", "superfast", "-crf", "18", BT709,
               "-movflags", "+faststart", "-f", "mp4"}},
    {".webm", .is_yuv = true, .keeps_alpha = true, .most_fps = MOST_FPS,
     .words = {"-c:v", "libvpx-vp9", "-deadline", "realtime", "-cpu-used", "6", "-row-mt", "1",
               "-crf", "22", "-b:v", "0", BT709, "-f", "webm"}},
    /* Browsers slow down a GIF whose frames last less than 20 ms. */
    {".gif", .most_fps = 50, .words = {"-loop", "0", "-f", "gif"}},
};
/* clang-format on */

struct spim_video {
    spim_video_spec spec;
    spim_output output;
    spim_process *encoder;
    spim_work_queue *feeder;
};

static const container *container_of(const char *path)
{
    for (int i = 0; i < SPIM_COUNT(containers); i++)
        if (spim_same_word(spim_path_extension(path), containers[i].extension))
            return &containers[i];
    return NULL;
}

bool spim_video_is_named(const char *path)
{
    return container_of(path);
}

bool spim_video_keeps_alpha(const char *path)
{
    return container_of(path)->keeps_alpha;
}

static const char *program(void)
{
    const char *chosen = spim_os_variable("SPIMRAY_FFMPEG");
    return chosen ? chosen : "ffmpeg";
}

static spim_status find_program(const char *path, spim_error *err)
{
    if (spim_program_exists(program())) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_IO,
                     "cannot write '%s': the program '%s' was not found; install the package "
                     "ffmpeg, or write PNG frames with -o frames/%%04d.png",
                     path, program());
}

spim_status spim_video_check(const char *path, double fps, spim_error *err)
{
    const container *kind = container_of(path);
    if (!kind)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "cannot write '%s': a video's name ends in .mp4, .webm or .gif", path);
    if (fps != 0 && !(fps >= LEAST_FPS && fps <= kind->most_fps))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "option 'fps': %g is outside the range of %s, from %g to %g", fps,
                         kind->extension, LEAST_FPS, kind->most_fps);
    SPIM_TRY(SPIM_IN_ERROR_SCOPE(find_program(path, err), err));
    return spim_output_admit(path, SPIM_FILE_VIDEO, err);
}

static uint64_t frame_bytes(const spim_video_spec *spec)
{
    return (uint64_t)spec->width * (uint64_t)spec->height * 4;
}

/* Colour is stored for blocks of 2 x 2 pixels, so the sides must be even. */
static spim_phrase yuv_filters(const spim_video_spec *spec, spim_logger *logger)
{
    int width = spec->width + spec->width % 2, height = spec->height + spec->height % 2;
    if (width != spec->width || height != spec->height)
        spim_log(logger, SPIM_LOG_NOTE, "a video's sides are even, so %dx%d is padded to %dx%d",
                 spec->width, spec->height, width, height);
    if ((int64_t)width * height > WIDELY_PLAYED_PIXELS)
        spim_log(logger, SPIM_LOG_NOTE,
                 "some players refuse a video as large as %dx%d; --size makes it smaller", width,
                 height);
    spim_phrase filters;
    const float *rgb = spec->background;
    spim_format(filters.text, sizeof filters.text,
                "pad=%d:%d:color=0x%02lX%02lX%02lX%s,"
                "scale=out_color_matrix=bt709:out_range=tv:flags=bilinear,format=%s",
                width, height, lroundf(255 * rgb[0]), lroundf(255 * rgb[1]), lroundf(255 * rgb[2]),
                spec->transparent ? "00" : "", spec->transparent ? "yuva420p" : "yuv420p");
    return filters;
}

/* One palette for all frames cannot flicker, but ffmpeg must hold them all to find it. */
static spim_phrase gif_filters(const spim_video_spec *spec, spim_logger *logger)
{
    bool fits = spim_size_mul(frame_bytes(spec), (uint64_t)spec->frames) <= LARGEST_PALETTE_BACKLOG;
    if (!fits) spim_log(logger, SPIM_LOG_NOTE, "a GIF this long gets a palette for each frame");
    spim_phrase filters;
    spim_format(filters.text, sizeof filters.text,
                "split[a][b];[a]palettegen=stats_mode=%s[p];[b][p]paletteuse=dither=bayer:"
                "bayer_scale=4:new=%d",
                fits ? "full" : "single", !fits);
    return filters;
}

static spim_status start_encoder(spim_video *video, spim_logger *logger, spim_error *err)
{
    const spim_video_spec *spec = &video->spec;
    const container *kind = container_of(spec->path);
    spim_phrase filters = (kind->is_yuv ? yuv_filters : gif_filters)(spec, logger);
    char size[32], rate[32], target[8192];
    spim_format(size, sizeof size, "%dx%d", spec->width, spec->height);
    const int64_t usual =
        spim_clamp(spec->frames / SHORTEST_SECONDS, SLOWEST_DEFAULT_FPS, DEFAULT_FPS);
    spim_format(rate, sizeof rate, "%.9g", spec->fps != 0 ? spec->fps : (double)usual);
    /* With its protocol, no name can pass for an option or an address. */
    spim_format(target, sizeof target, "file:%s", video->output.hidden.path);

    /* clang-format off */
    const char *words[MOST_WORDS] = {
        program(), "-nostdin", "-loglevel", "level+error", "-y",
        "-f", "rawvideo", "-pixel_format", spec->transparent ? "rgba" : "rgb0",
        "-video_size", size, "-framerate", rate, "-i", "pipe:0", "-vf", filters.text};
    /* clang-format on */
    int count = 0;
    while (words[count]) count++;
    for (int i = 0; kind->words[i]; i++) words[count++] = kind->words[i];
    words[count] = target;
    return spim_process_start(words, &video->encoder, err);
}

static spim_status feed(void *user, spim_work_item item, spim_error *err)
{
    spim_video *video = user;
    if (!spim_process_feed(video->encoder, item.data, frame_bytes(&video->spec), err))
        return SPIM_OK;
    return spim_fail_within(err, SPIM_ERR_IO, "cannot write '%s'", video->spec.path);
}

spim_status spim_video_open(spim_video_spec spec, spim_logger *logger, spim_video **out,
                            spim_error *err)
{
    spim_video *video = *out = calloc(1, sizeof *video);
    if (!video) return spim_fail_memory(err, "a video");
    video->spec = spec;
    spim_status status = spim_output_open(&video->output, spec.path, err);
    if (!status && !video->output.target)
        status = spim_fail(err, SPIM_ERR_IO, "cannot write '%s': a video needs a regular file",
                           spec.path);
    if (!status) status = spim_output_finish(&video->output, err);
    if (!status) status = start_encoder(video, logger, err);
    if (!status)
        status = spim_work_queue_start((spim_work_queue_task){1, frame_bytes(&spec), feed, video},
                                       &video->feeder, err);
    if (status) {
        spim_video_close(video);
        *out = NULL;
    }
    return status;
}

/* ffmpeg may report a full disk and still exit with 0. `status` is that of feeding it. */
static spim_status await_encoder(spim_video *video, spim_status status, spim_progress progress,
                                 spim_error *err)
{
    if (status == SPIM_ERR_CANCELLED) return status;
    int exit_status;
    SPIM_TRY(spim_process_wait(video->encoder, progress, &exit_status, err));
    char printed[2048];
    spim_process_printed(video->encoder, printed, sizeof printed);
    const char *cause = strstr(printed, "[error] ");
    if (!cause) cause = strstr(printed, "[fatal] ");
    if (!cause && !exit_status) return status;
    cause = cause ? cause + strlen("[error] ") : printed;
    return spim_fail(err, SPIM_ERR_IO,
                     "cannot write '%s': ffmpeg failed with status %d%s%.*s; PNG frames "
                     "(-o frames/%%04d.png) need no ffmpeg",
                     video->spec.path, exit_status, *cause ? ": " : "", (int)strcspn(cause, "\n"),
                     cause);
}

spim_status spim_video_add(spim_video *video, spim_work_item item, spim_progress progress,
                           spim_error *err)
{
    spim_status status = spim_work_queue_give(video->feeder, item, progress, err);
    return status ? await_encoder(video, status, progress, err) : SPIM_OK;
}

spim_status spim_video_finish(spim_video *video, spim_progress progress, spim_error *err)
{
    SPIM_TRY(
        await_encoder(video, spim_work_queue_finish(video->feeder, progress, err), progress, err));
    return spim_output_publish(&video->output, err);
}

void spim_video_close(spim_video *video)
{
    if (!video) return;
    spim_process_stop(video->encoder); /* first, as the feeder may be waiting for it */
    spim_work_queue_destroy(video->feeder);
    spim_process_destroy(video->encoder);
    spim_output_close(&video->output);
    free(video);
}
