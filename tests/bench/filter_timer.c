/* Times steps with their input and their result on the device, as a GPU array library has them.
 *
 *     filter-timer IN STEP...
 *
 * It prints the median milliseconds of each step, one a line. $SPIMRAY_DEVICE picks the device. */
#include <stdio.h>
#include <stdlib.h>

#include "filter/pipeline.h"
#include "math/percentile.h"
#include "os/system.h"

enum { REPEATS = 5 };

static void compute(spim_run *run, spim_box box, void *node)
{
    spim_pull(run, node, box);
}

/* Returns when the device has finished. */
static spim_status run_once(spim_source *source, bool keeps, spim_error *err)
{
    spim_run run;
    spim_region all = {.box = spim_source_box(source)};
    spim_node *node = spim_pipeline_start(source, NULL, all, (spim_progress){0}, &run);
    if (keeps)
        spim_run_keep(&run, node);
    else
        spim_run_tiles(&run, node, all.box, compute, node);
    return spim_pipeline_finish(source, &run, err);
}

/* A new step each time, so that it has nothing left of the last. The first round warms up. */
static spim_status time_step(spim_source *resident, const char *step, spim_error *err)
{
    float ms[1 + REPEATS];
    for (int i = 0; i <= REPEATS; i++) {
        spim_source *result;
        SPIM_TRY(spim_pipeline_add(resident, step, &(spim_step_context){0}, &result, err));
        double start = spim_os_seconds();
        spim_status status = run_once(result, false, err);
        ms[i] = (float)(1e3 * (spim_os_seconds() - start));
        spim_source_destroy(result);
        if (status) return status;
    }
    printf("%.3f\n", spim_percentile(ms + 1, REPEATS, 50));
    return fflush(stdout) ? spim_fail(err, SPIM_ERR_IO, "cannot print") : SPIM_OK;
}

int main(int argc, char **argv)
{
    spim_error err = {.message = "usage: filter-timer IN STEP..."};
    spim_context *ctx = NULL;
    spim_source *data = NULL, *resident = NULL;
    spim_status status = argc < 3 ? SPIM_ERR_ARGUMENT : spim_context_create(NULL, &ctx, &err);
    if (!status) status = spim_source_open(ctx, argv[1], NULL, &data, &err);
    if (!status) status = spim_pipeline_begin(ctx, data, &resident, &err);
    if (!status) status = run_once(resident, true, &err);
    for (int i = 2; i < argc && !status; i++) status = time_step(resident, argv[i], &err);
    if (status) (void)fprintf(stderr, "filter-timer: %s\n", err.message);
    spim_source_destroy(resident);
    spim_source_destroy(data);
    spim_context_destroy(ctx);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
