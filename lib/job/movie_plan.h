/* The scene of each frame of a movie, with what is automatic chosen once for all of them. */
#ifndef SPIM_JOB_MOVIE_PLAN_H
#define SPIM_JOB_MOVIE_PLAN_H

#include "figure/grid.h"
#include "job/keyframes.h"
#include "spimray/movie.h"

enum { SPIM_WINDOW_SAMPLES = 5 };

/* The automatic windows for one value of the option `mode`. */
typedef struct {
    spim_value modes, window;
} spim_mode_windows;

/* Starts zeroed, but for the first two. */
typedef struct {
    spim_renderer *renderer;
    spim_movie_params params;

    spim_scene *scene;
    spim_keyframes *keyframes; /* NULL without any */
    int64_t frames;
    int64_t first_time, time_step, times; /* times is 0 unless the movie steps through them */
    spim_grid grid;                       /* its count is 0 until it is fitted */
    spim_box crop;                        /* holds that of every frame, if keyframes move it */
    spim_scene *sample; /* of a frame that was settled to choose the windows; may be NULL */
    int64_t sampled_times[SPIM_WINDOW_SAMPLES]; /* worth keeping resident until their frames */
    size_t sampled_count;
    spim_mode_windows *by_mode;
    int64_t mode_count, mode_capacity;
} spim_movie_plan;

/* Counts the frames and fits the picture. It opens the inputs, but reads no voxels. */
spim_status spim_movie_plan_begin(spim_movie_plan *plan, const spim_scene *scene, spim_error *err);
/* movie_plan_windows.c: settles a few frames, unless all windows are given. */
spim_status spim_movie_plan_choose_windows(spim_movie_plan *plan, spim_error *err);
spim_status spim_movie_plan_scene(const spim_movie_plan *plan, int64_t frame, spim_scene **out,
                                  spim_error *err);
/* The automatic windows for a scene's modes; NULL if none were chosen. */
const spim_value *spim_movie_plan_window(const spim_movie_plan *plan, const spim_scene *scene);
void spim_movie_plan_clear(spim_movie_plan *plan);

/* Gives numbers to what keyframes leave automatic, so that it can glide. `fill` finds them for the
 * scene at a keyframe, and sets them in it. */
typedef spim_status (*spim_movie_plan_fill)(spim_movie_plan *plan, spim_scene *scene,
                                            const spim_render_desc *desc, spim_error *err);
spim_status spim_movie_plan_settle(spim_movie_plan *plan, spim_movie_plan_fill fill,
                                   spim_error *err);

spim_progress spim_movie_plan_progress(const spim_movie_plan *plan, const char *task);
/* The desc needs clearing after a failure too. */
spim_status spim_movie_plan_describe(const spim_movie_plan *plan, const spim_scene *scene,
                                     spim_render_desc *desc, spim_error *err);

#endif
