/* From the shifts between pairs to a shift for each: tiles, or time points. */
#ifndef SPIM_REGISTRATION_SOLVE_H
#define SPIM_REGISTRATION_SOLVE_H

#include "registration/shift.h"

/* Plain data. Lengths are in voxels, on one grid for all. */
typedef struct {
    int64_t from, to;
    spim_shift measured; /* how much further `to` must move than `from` */
    /* From the solution: */
    bool is_dropped; /* it matched, but the others contradict it */
    double residual;
} spim_link;

static inline bool spim_link_is_used(const spim_link *link)
{
    return link->measured.grade >= SPIM_MATCH_IN_PLANE && !link->is_dropped;
}

typedef struct {
    spim_vec shift;
    /* The first of those that it is tied to by links that are used: along x and y, and along z. */
    int64_t group, group_in_z;
} spim_solved;

/* Least squares, without the links that the rest contradict. The first stays where it is. Groups
 * that no link ties together move as their neighbours do, by the links that are not used. */
spim_status spim_links_solve(spim_link *links, int64_t link_count, spim_solved *nodes,
                             int64_t node_count, spim_error *err);

#endif
