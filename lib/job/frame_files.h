/* A movie as numbered PNGs, which are compressed on other threads. */
#ifndef SPIM_JOB_FRAME_FILES_H
#define SPIM_JOB_FRAME_FILES_H

#include "job/frame_names.h"
#include "job/movie_plan.h"
#include "os/work_queue.h"

typedef struct {
    spim_frame_names names;
    const spim_movie_plan *plan; /* borrowed */
    char job[64];                /* the same in each run of a shard */
} spim_frame_files;

/* For files whose first two fields are set. Makes the folder, and tells before any work whether the
 * frames can be written. */
spim_status spim_frame_files_check(spim_frame_files *files, spim_error *err);
/* Its items are owned by frames. It borrows `files`. */
spim_status spim_frame_files_start(spim_frame_files *files, spim_work_queue **out, spim_error *err);

#endif
