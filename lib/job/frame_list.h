/* The PNGs that make a video, and whether they are one whole movie. */
#ifndef SPIM_JOB_FRAME_LIST_H
#define SPIM_JOB_FRAME_LIST_H

#include "base/log.h"
#include "os/names.h"

/* `frames` is as for spim_encode. The list needs clearing after a failure too. */
spim_status spim_frames_list(const char *frames, spim_logger *logger, spim_names *paths,
                             spim_error *err);

#endif
