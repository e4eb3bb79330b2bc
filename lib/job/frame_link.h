/* Each numbered PNG says which frame it is and which comes next, so that a folder tells whether it
 * holds one whole movie. A frame knows no more than that, and so outlasts changes to the others. */
#ifndef SPIM_JOB_FRAME_LINK_H
#define SPIM_JOB_FRAME_LINK_H

#include "base/text.h"
#include "job/movie_plan.h"

typedef struct {
    int64_t number;     /* -1 in a PNG that is no frame of ours */
    uint64_t own, next; /* hashes of scenes; `next` is 0 in the last frame */
} spim_frame_link;

/* For the frame that goes to `path`. */
spim_status spim_frame_link_make(const spim_movie_plan *plan, int64_t frame, const char *path,
                                 spim_frame_link *link, spim_error *err);
spim_phrase spim_frame_link_text(spim_frame_link link);
spim_status spim_frame_link_read(const char *path, spim_frame_link *link, spim_error *err);

#endif
