/* Which numbered PNGs of an earlier run a movie may keep. */
#ifndef SPIM_JOB_RESUME_H
#define SPIM_JOB_RESUME_H

#include "job/frame_names.h"
#include "job/movie_plan.h"
#include "os/change.h"

/* Starts zeroed, but for the first two, which are borrowed. */
typedef struct {
    const spim_movie_plan *plan;
    const spim_frame_names *names;
    spim_change inputs;
    int64_t kept, outdated;
} spim_resumption;

/* Finds the last change of any file that the movie reads. */
spim_status spim_resume_begin(spim_resumption *self, spim_error *err);
/* Whether a frame's file is whole, holds the scene, and was written after that change. */
bool spim_resume_keeps(spim_resumption *self, int64_t frame, const spim_scene *scene);
/* Says what became of the `frames` that it was asked about. */
void spim_resume_announce(const spim_resumption *self, int64_t frames);

#endif
