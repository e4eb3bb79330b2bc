/* Where one volume lies in another, by translation.
 *
 * A binned overlap is searched through for its best correlations (search.c). Each of those is
 * followed down to single voxels on a patch (refine.c). One of them must then be significant, and
 * clearly better than the others, or there is no answer (shift.c). */
#ifndef SPIM_REGISTRATION_SHIFT_H
#define SPIM_REGISTRATION_SHIFT_H

#include "compute/device.h"
#include "os/interrupt.h"
#include "registration/binned.h"

/* An offset is where voxel 0 of `moving` lies among the voxels of `fixed`. Both have one grid. */
typedef struct {
    spim_stack fixed, moving;
    spim_vec expected; /* offset */
    int64_t reach;     /* how far off that may be, in voxels; 0 chooses by the volumes' sides */
    spim_device *device;
    spim_interrupt interrupt;
    /* The two show one field at two times. So even a lone cell is itself, but it may have changed.
     */
    bool is_later;
} spim_shift_query;

/* From worst to best. */
typedef enum {
    SPIM_MATCH_NONE,
    SPIM_MATCH_AMBIGUOUS, /* several offsets fit */
    SPIM_MATCH_IN_PLANE,  /* along x and y; z is as expected */
    SPIM_MATCH_FOUND
} spim_match_grade;

typedef struct {
    spim_match_grade grade;
    spim_vec shift;     /* from the expected offset to the true one */
    double error;       /* its standard error in voxels, along the worst axis */
    double correlation; /* of the band-passed overlap; without a match, the best that was seen */
} spim_shift;

/* Any thread may call it, unless a source computes its voxels. It reads only so much of a large
 * overlap as it needs, and takes some tens of MiB at most. */
spim_status spim_shift_find(const spim_shift_query *query, spim_shift *out, spim_error *err);

/* How many threads should call it at once. */
int spim_shift_workers(bool some_source_computes);

/* More would add little. */
enum { SPIM_ENOUGH_MATCHES = 3 };

/* One shift for several of the same thing, as from parts of an overlap, or its channels. */
spim_shift spim_shifts_agreed(const spim_shift *shifts, int count);

/* For collecting them. shifts[0] is the best failure, and `count` - 1 matches follow. Takes in
 * shifts[count], and gives the new count. */
int spim_shifts_keep(spim_shift *shifts, int count);

#endif
