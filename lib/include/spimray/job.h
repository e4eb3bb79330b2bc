/* Whole tasks that end in files. */
#ifndef SPIMRAY_JOB_H
#define SPIMRAY_JOB_H

#include "render.h"

/* Paths to write; NULL for an output that is not wanted. No file appears until all are complete,
 * and each replaces only a file of its own kind that the scene does not read. */
typedef struct {
    size_t struct_size;
    const char *picture;                  /* PNG, with the scene inside */
    const char *values, *depth, *normals; /* float32 TIFF, calibrated */
    const char *report, *scene;           /* JSON */
    spim_progress_fn progress;
    void *progress_user;
} spim_outputs;
#define SPIM_OUTPUTS(...) SPIM_PARAMS(spim_outputs, __VA_ARGS__)

/* Checks that the outputs can be written, renders the layers that they need, and writes them. */
SPIM_API spim_status spim_render_to_files(spim_renderer *renderer, const spim_scene *scene,
                                          const spim_outputs *outputs, spim_error *err);

/* Both texts are borrowed. */
typedef void (*spim_failure_fn)(void *user, const char *input, const spim_error *failure);

/* Renders each input of the scene, and each match of a glob, on its own. "{name}" in an output's
 * path stands for the input's name without its extension. Windows that are not given as numbers are
 * the same for all, and hold those of each. It goes on past an input that fails; at the end it
 * calls `failed`, which may be NULL, for each of those, and fails itself. */
SPIM_API spim_status spim_render_each(spim_renderer *renderer, const spim_scene *scene,
                                      const spim_outputs *outputs, spim_failure_fn failed,
                                      void *user, spim_error *err);

/* Writes a frame that was rendered with the layers that the outputs need. */
SPIM_API spim_status spim_frame_save(const spim_frame *frame, const spim_outputs *outputs,
                                     spim_error *err);

typedef struct {
    size_t struct_size;
    spim_progress_fn progress;
    void *progress_user;
    int64_t frames; /* 0: 24 */
} spim_bench_params;
#define SPIM_BENCH_PARAMS(...) SPIM_PARAMS(spim_bench_params, __VA_ARGS__)

typedef struct {
    size_t struct_size;
    int64_t frames;
    double ms_per_frame; /* mean time from a new camera to colour pixels in host memory */
    double kernel_ms;    /* mean time that the device spent casting rays */
    char device[256];
} spim_bench_result;

/* Times a full turn in azimuth, after a warm-up. The caller sets `result->struct_size`. */
SPIM_API spim_status spim_bench(spim_renderer *renderer, const spim_scene *scene,
                                const spim_bench_params *params, spim_bench_result *result,
                                spim_error *err);

#endif
