/* MP4, WebM and GIF, which ffmpeg encodes while the next frames are made. */
#ifndef SPIM_JOB_VIDEO_H
#define SPIM_JOB_VIDEO_H

#include "os/work_queue.h"

typedef struct spim_video spim_video;

typedef struct {
    const char *path; /* borrowed */
    double fps;       /* 0: the default */
    int64_t frames;
    int width, height;
    bool transparent;
    float background[3]; /* pads an odd size */
} spim_video_spec;

bool spim_video_is_named(const char *path);
bool spim_video_keeps_alpha(const char *path);
/* Tells before any work whether the video can be written. */
spim_status spim_video_check(const char *path, double fps, spim_error *err);

spim_status spim_video_open(spim_video_spec spec, spim_logger *logger, spim_video **out,
                            spim_error *err);
/* The item's data is dense 8-bit RGBA. It is taken in any case. */
spim_status spim_video_add(spim_video *video, spim_work_item item, spim_progress progress,
                           spim_error *err);
spim_status spim_video_finish(spim_video *video, spim_progress progress, spim_error *err);
/* Leaves no file, unless the video was finished. */
void spim_video_close(spim_video *video);

#endif
