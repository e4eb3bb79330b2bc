/* The volumes that a layout needs, as a list that can outlive it. */
#ifndef SPIM_VOLUME_WISHES_H
#define SPIM_VOLUME_WISHES_H

#include "scene/layout.h"
#include "volume/residency.h"

/* Starts zeroed, and holds the sources. */
typedef struct {
    spim_volume_wish *at;
    int count;
} spim_wishes;

/* Replaces the list with one wish for each piece. */
spim_status spim_wishes_for(const spim_layout *layout, const int64_t factors[3], bool any_keep,
                            spim_wishes *wishes, spim_error *err);
spim_status spim_wishes_append(spim_wishes *wishes, const spim_wishes *more, spim_error *err);
void spim_wishes_clear(spim_wishes *wishes);

#endif
