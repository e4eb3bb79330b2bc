/* The state of a pipeline's sources. */
#ifndef SPIM_FILTER_STAGE_H
#define SPIM_FILTER_STAGE_H

#include "filter/build.h"
#include "filter/pipeline.h"

/* What all stages that began with the same data share. */
typedef struct {
    spim_context *ctx; /* held */
    spim_source *data; /* held */
    _Atomic spim_keeping keeping;

    spim_lock running;
    uint64_t serials;

    spim_lock device_lock;
    spim_device *device; /* held; the one whose tile cache has the pipeline's memory, or NULL */
} spim_workshop;

typedef struct {
    spim_workshop *shop; /* the first stage owns it */
    spim_source *before; /* held; NULL in the first stage */
    int number;          /* of its step; 0 in the first stage */
    spim_step step;      /* zeroed if the stage has none */
    char *text;
    spim_phrase title;
    bool *chosen;        /* for each channel, whether the step applies */
    bool *has_patches;   /* for each channel, as in spim_build */
    spim_node **results; /* for each channel; all have the source's type and size */
    spim_parts parts;
} spim_stage;

/* stage.c */

/* An empty stage that follows another, and has its number; NULL without memory. */
spim_stage *spim_stage_after(spim_source *before);
/* Takes the stage, even when it fails. All that neither `info` nor the stage's results say is as in
 * `like`. */
spim_status spim_stage_source(spim_stage *stage, spim_source_info info, const spim_source *like,
                              spim_source **out, spim_error *err);
void spim_stage_destroy(void *stage);

#endif
