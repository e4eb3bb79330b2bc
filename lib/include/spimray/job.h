/* Whole tasks that end in files. */
#ifndef SPIMRAY_JOB_H
#define SPIMRAY_JOB_H

#include "render.h"

/* Paths to write; NULL for an output that is not wanted. No file appears until all are complete,
 * and none may replace an input of the scene. */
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
