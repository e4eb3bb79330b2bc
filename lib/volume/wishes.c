#include "volume/wishes.h"

#include <stdlib.h>

#include "volume/reduction.h"

spim_status spim_wishes_for(const spim_layout *layout, const int64_t factors[3], bool any_keep,
                            spim_wishes *wishes, spim_error *err)
{
    spim_wishes_clear(wishes);
    wishes->at = calloc((size_t)spim_layout_pieces(layout), sizeof *wishes->at);
    if (!wishes->at) return spim_fail_memory(err, "the volumes");
    for (; wishes->count < spim_layout_pieces(layout); wishes->count++) {
        const spim_shown *shown = &layout->channels[wishes->count];
        /* The survey of a larger box would let voxels from outside the crop decide the window. */
        wishes->at[wishes->count] = (spim_volume_wish){spim_spec_for(shown, factors),
                                                       spim_window_is_given(shown), any_keep};
        spim_source_hold(shown->source);
    }
    return SPIM_OK;
}

spim_status spim_wishes_append(spim_wishes *wishes, const spim_wishes *more, spim_error *err)
{
    if (!more->count) return SPIM_OK;
    spim_volume_wish *grown =
        realloc(wishes->at, (size_t)(wishes->count + more->count) * sizeof *grown);
    if (!grown) return spim_fail_memory(err, "the volumes");
    wishes->at = grown;
    for (int i = 0; i < more->count; i++) {
        wishes->at[wishes->count++] = more->at[i];
        spim_source_hold(more->at[i].spec.source);
    }
    return SPIM_OK;
}

void spim_wishes_clear(spim_wishes *wishes)
{
    for (int i = 0; i < wishes->count; i++) spim_source_destroy(wishes->at[i].spec.source);
    free(wishes->at);
    *wishes = (spim_wishes){0};
}
