/* Numbered PNGs to a video. */
#include <stdlib.h>

#include "base/abi.h"
#include "base/error_scope.h"

#include "compute/context.h"
#include "formats/png.h"
#include "job/frame_list.h"
#include "job/video.h"
#include "scene/look.h"
#include "spimray/movie.h"

/* The background that a frame's scene has; black if it carries none. */
static spim_status find_background(const char *path, float rgb[3])
{
    spim_scene *scene;
    if (spim_scene_load(path, &scene, NULL)) return SPIM_OK;
    memcpy(rgb, spim_look_of(scene).background, 3 * sizeof *rgb);
    spim_scene_destroy(scene);
    return SPIM_OK;
}

static void make_opaque(spim_png_pixels picture, const float background[3])
{
    uint8_t *end = picture.rgba + 4 * (size_t)picture.width * (size_t)picture.height;
    for (uint8_t *pixel = picture.rgba; pixel < end; pixel += 4)
        for (int part = 0; part < 3; part++)
            pixel[part] = (uint8_t)lroundf((float)(pixel[part] * pixel[3]) / UINT8_MAX +
                                           background[part] * (float)(UINT8_MAX - pixel[3]));
}

typedef struct {
    spim_logger logger;
    spim_video_spec spec;
    spim_video *video;
} encoding;

static spim_status begin(encoding *self, const char *path, spim_png_pixels first, spim_error *err)
{
    spim_video_spec *spec = &self->spec;
    spec->width = first.width;
    spec->height = first.height;
    spec->transparent = first.has_alpha && spim_video_keeps_alpha(spec->path);
    SPIM_TRY(SPIM_IN_ERROR_SCOPE(find_background(path, spec->background), err));
    if (first.has_alpha && !spec->transparent)
        spim_log(&self->logger, SPIM_LOG_WARNING, "'%s' is opaque; .webm keeps transparency",
                 spec->path);
    return spim_video_open(*spec, &self->logger, &self->video, err);
}

static spim_status add_frame(encoding *self, const char *path, spim_progress progress,
                             spim_error *err)
{
    spim_png_pixels picture;
    SPIM_TRY(spim_png_read(path, &picture, err));
    spim_status status = self->video ? SPIM_OK : begin(self, path, picture, err);
    if (!status && (picture.width != self->spec.width || picture.height != self->spec.height))
        status =
            spim_fail(err, SPIM_ERR_FORMAT,
                      "'%s' has %dx%d pixels and the first frame %dx%d; remove the frames of "
                      "other movies",
                      path, picture.width, picture.height, self->spec.width, self->spec.height);
    if (status) {
        free(picture.rgba);
        return status;
    }
    if (picture.has_alpha && !self->spec.transparent) make_opaque(picture, self->spec.background);
    return spim_video_add(self->video, (spim_work_item){0, picture.rgba, picture.rgba, free},
                          progress, err);
}

static spim_status read_params(const spim_encode_params *params, spim_encode_params *own,
                               spim_error *err)
{
    SPIM_TRY(spim_params_read(own, sizeof *own, params, err));
    if (!own->output) return spim_fail(err, SPIM_ERR_ARGUMENT, "no output is named");
    return spim_video_check(own->output, own->fps, err);
}

spim_status spim_encode_check(const spim_encode_params *params, spim_error *err)
{
    return read_params(params, &(spim_encode_params){0}, err);
}

spim_status spim_encode(spim_context *ctx, const char *frames, const spim_encode_params *params,
                        spim_error *err)
{
    SPIM_REQUIRE(ctx, err);
    SPIM_REQUIRE(frames, err);
    spim_encode_params own;
    SPIM_TRY(read_params(params, &own, err));

    spim_names paths = {0};
    encoding self = {ctx->logger, {own.output, own.fps}};
    spim_status status = spim_frames_list(frames, &self.logger, &paths, err);
    self.spec.frames = paths.count;
    spim_progress progress = spim_progress_begin(own.progress, own.progress_user, "encoding");
    for (int64_t i = 0; i < paths.count && !status; i++)
        status =
            add_frame(&self, paths.items[i], spim_progress_share(progress, i, paths.count), err);
    progress.from = 1;
    if (!status) status = spim_video_finish(self.video, progress, err);
    spim_video_close(self.video);
    spim_names_clear(&paths);
    return status;
}
