/* Movies: MP4, WebM, GIF or numbered PNGs. Videos need the program ffmpeg. */
#ifndef SPIMRAY_MOVIE_H
#define SPIMRAY_MOVIE_H

#include "keyframes.h"
#include "render.h"

/* Motions combine. With none, the movie is a turntable. */
typedef struct {
    size_t struct_size;
    /* A name that ends in .mp4, .webm or .gif; or PNGs, as in "frames/%04d.png" or "frames/". */
    const char *output;
    const char *report; /* JSON, as for a still; may be NULL */
    spim_progress_fn progress;
    void *progress_user;

    int64_t frames; /* 0: up to the last keyframe, else one for each time point, else 120 */
    double fps;     /* 0: 24, or fewer in a short movie */
    const spim_keyframes *keyframes;
    const char *times;   /* "all" or "start:stop:step"; NULL: the scene's time point */
    double spin_axis[3]; /* of turning and rocking, in the world; all 0: that of the azimuth */
    double rock;         /* degrees to either side */
    bool turntable;

    /* For PNGs: skip the frames that hold their scene already and are newer than its inputs, and
     * render only those whose number modulo `shards` is `shard`. shards = 0 means 1. */
    bool resume;
    int64_t shard, shards;
} spim_movie_params;
#define SPIM_MOVIE_PARAMS(...) SPIM_PARAMS(spim_movie_params, __VA_ARGS__)

/* Chooses size, pixel size and windows once for all frames. A video appears whole or not at all,
 * as does each PNG. */
SPIM_API spim_status spim_render_movie(spim_renderer *renderer, const spim_scene *scene,
                                       const spim_movie_params *params, spim_error *err);

typedef struct {
    size_t struct_size;
    const char *output; /* ends in .mp4, .webm or .gif */
    spim_progress_fn progress;
    void *progress_user;
    double fps; /* 0: 24, or fewer in a short movie */
} spim_encode_params;
#define SPIM_ENCODE_PARAMS(...) SPIM_PARAMS(spim_encode_params, __VA_ARGS__)

/* Tells before any frame exists whether the video can be written: its name, its rate and ffmpeg. */
SPIM_API spim_status spim_encode_check(const spim_encode_params *params, spim_error *err);

/* Joins numbered PNGs to a video. `frames` is their folder, a glob, or a name such as
 * "frames/%04d.png". Only a glob may leave gaps in the numbers, or take a part of a movie. */
SPIM_API spim_status spim_encode(spim_context *ctx, const char *frames,
                                 const spim_encode_params *params, spim_error *err);

#endif
