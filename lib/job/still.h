/* What other jobs take from the writing of a still. */
#ifndef SPIM_JOB_STILL_H
#define SPIM_JOB_STILL_H

#include "os/output.h"
#include "scene/desc.h"
#include "spimray/job.h"

enum { SPIM_OUTPUT_KINDS = 6 };

/* Where the index-th path of the outputs is kept. */
const char **spim_outputs_path(spim_outputs *outputs, int index);
/* Refuses wrong names, and those of inputs and of files of another kind. It changes no file. */
spim_status spim_outputs_check_names(const spim_scene *scene, const spim_outputs *outputs,
                                     spim_error *err);

/* Refuses to write over or into anything that the desc's sources read, such as a file of an input
 * folder. */
spim_status spim_desc_guard_sources(const spim_render_desc *desc, const char *path,
                                    spim_error *err);

/* `link` is as in spim_png_picture. */
spim_status spim_frame_write_png(const spim_frame *frame, const char *link, spim_output *output,
                                 spim_progress progress, spim_error *err);
spim_status spim_frame_write_report(const spim_frame *frame, spim_output *output, spim_error *err);

#endif
