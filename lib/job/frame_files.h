/* A movie as numbered PNGs, which are compressed on other threads. */
#ifndef SPIM_JOB_FRAME_FILES_H
#define SPIM_JOB_FRAME_FILES_H

#include "base/crew.h"
#include "job/frame_names.h"
#include "job/storyboard.h"

/* Makes the folder, and tells before any work whether the frames can be written. */
spim_status spim_frame_files_check(const spim_frame_names *names, const spim_storyboard *board,
                                   spim_error *err);
/* Its items are owned by frames. It borrows `names`. */
spim_status spim_frame_files_start(spim_frame_names *names, const spim_storyboard *board,
                                   spim_crew **out, spim_error *err);

#endif
