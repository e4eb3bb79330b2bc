/* A stage that no step spells: it only makes more of a source padding. */
#include "filter/padding.h"
#include "filter/stage.h"

static spim_node *with_more_padding(spim_build *build, spim_node *input, const spim_padding *more)
{
    spim_padding list = {0};
    for (int64_t i = 0; i < input->padding.count; i++)
        spim_build_pad(build, &list, input->padding.pads[i]);
    for (int64_t i = 0; i < more->count; i++) spim_build_pad(build, &list, more->pads[i]);
    return spim_node_blanked(build, input, spim_padding_kept(build, list, input->size), 0);
}

spim_status spim_source_add_padding(spim_context *ctx, spim_source *source,
                                    const spim_padding *more, spim_source **out, spim_error *err)
{
    *out = NULL;
    spim_source *before;
    SPIM_TRY(spim_pipeline_of(ctx, source, &before, err));
    spim_stage *stage = spim_stage_after(before);
    spim_source_destroy(before);
    if (!stage) return spim_fail_memory(err, "a filter");

    spim_node *const *inputs = ((const spim_stage *)stage->before->state)->results;
    spim_source_info info = source->info;
    spim_build build = {.parts = &stage->parts, .err = err};
    stage->results = spim_build_allocate(&build, (uint64_t)info.shape.c * sizeof(void *));
    for (int64_t c = 0; c < info.shape.c && !build.status; c++) {
        if (c && inputs[c] == inputs[c - 1])
            stage->results[c] = stage->results[c - 1];
        else
            stage->results[c] = with_more_padding(&build, inputs[c], more);
        info.dtype = stage->results[c]->dtype;
    }
    if (!build.status) return spim_stage_source(stage, info, stage->before, out, err);
    spim_stage_destroy(stage);
    return build.status;
}
