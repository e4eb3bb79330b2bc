/* A pipeline is a chain of sources: one that reads the data, and one for each step, which holds the
 * one before it. Chains may share their beginning. */
#ifndef SPIM_FILTER_PIPELINE_H
#define SPIM_FILTER_PIPELINE_H

#include "filter/run.h"
#include "spimray/filter.h"

enum { SPIM_MAX_STEPS = 256 };

/* The same voxels, ready for steps. The caller may then change its voxel size and placement. */
spim_status spim_pipeline_begin(spim_context *ctx, spim_source *data, spim_source **out,
                                spim_error *err);

typedef struct {
    spim_filter_params params;
    /* `channels=` counts across these inputs, of which the pipeline's is the index-th. With none,
     * it stands alone. */
    spim_source *const *inputs;
    int input_count, index;
    bool code_forbidden;
    const spim_names *foreign_paths; /* NULL, or operands that must not lead to a host */
    const char *title; /* for messages, if the step is none of the user's; else NULL */
    int number;        /* likewise; 0 for the next */
    /* How the user says that the stage moved. The angle is 0 if it is left to the file, and NaN for
     * no skew. */
    spim_deskew scan;
} spim_step_context;

spim_status spim_pipeline_add(spim_source *before, const char *step,
                              const spim_step_context *context, spim_source **out, spim_error *err);

/* The same voxels with more padding. It counts as a step, and goes on from the source's pipeline,
 * if that has one. */
spim_status spim_source_add_padding(spim_context *ctx, spim_source *source,
                                    const spim_padding *more, spim_source **out, spim_error *err);

/* Holds a source from these calls, and begins a pipeline with any other. */
spim_status spim_pipeline_of(spim_context *ctx, spim_source *source, spim_source **out,
                             spim_error *err);

/* A source from these calls, with at least one step. */
bool spim_source_has_steps(const spim_source *source);

/* Whether the source has steps, and a channel's voxels are the runs of its node's facts. */
bool spim_pipeline_has_runs(const spim_source *source, int64_t channel);

/* `data`, which has the size of the data that `model` began with, after model's geometry steps.
 * With `are_labels`, all its channels are labels unless it marks some. */
spim_status spim_pipeline_follow(const spim_source *model, spim_source *data, bool are_labels,
                                 spim_source **out, spim_error *err);
/* The data that a pipeline began with. */
spim_source *spim_pipeline_data(const spim_source *source);

/* Which results of steps stay on the device, so that a changed step need not compute them again. */
typedef enum {
    SPIM_KEEP_NO_RESULTS,
    SPIM_KEEP_CHEAP_RESULTS, /* those that are computed anyway, and on a CPU take little memory */
    SPIM_KEEP_ALL_RESULTS    /* all that leave ample room */
} spim_keeping;

/* Only ever keeps more. */
void spim_pipeline_keep(const spim_source *source, spim_keeping keeping);

/* Starts a run for a region, and gives the node of its channel. `device` may be NULL for the
 * context's. Other runs of the pipeline wait until spim_pipeline_finish, which gives the status. */
spim_node *spim_pipeline_start(const spim_source *source, spim_device *device, spim_region region,
                               spim_progress progress, spim_run *run);
spim_status spim_pipeline_finish(const spim_source *source, spim_run *run, spim_error *err);

#endif
