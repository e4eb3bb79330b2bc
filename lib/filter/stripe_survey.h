/* What a few planes tell of a volume's stripes along x. */
#ifndef SPIM_FILTER_STRIPE_SURVEY_H
#define SPIM_FILTER_STRIPE_SURVEY_H

#include "filter/run.h"

typedef enum { SPIM_STRIPES_UNKNOWN, SPIM_STRIPES_DARK, SPIM_STRIPES_BOTH } spim_stripe_kind;

typedef struct {
    double offset;  /* the level that no shadow darkens; NaN if it is not known */
    double grain;   /* a difference between voxels that is too small to mean anything */
    double caution; /* 1, or more where little shows that there are stripes at all */
    spim_stripe_kind kind;
    int64_t scale; /* only one row in so many is looked at; always given */
} spim_stripes;

/* Fills in what is not given. The node's rows have at least STRIPE_RUN voxels, and its padding is
 * NaN. */
spim_stripes spim_stripes_of(spim_run *run, spim_node *node, spim_stripes given);

#endif
