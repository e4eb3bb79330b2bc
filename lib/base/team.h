/* Messages within a team. One of size 0 is a process on its own. */
#ifndef SPIM_BASE_TEAM_H
#define SPIM_BASE_TEAM_H

#include "base/error.h"
#include "spimray/team.h"

/* Checks and copies a caller's. */
spim_status spim_team_read(spim_team *own, const spim_team *team, spim_error *err);

spim_status spim_team_tell(const spim_team *team, int to, const void *data, size_t bytes,
                           spim_error *err);
spim_status spim_team_hear(const spim_team *team, int from, void *data, size_t bytes,
                           spim_error *err);
/* For rank 0. */
spim_status spim_team_tell_all(const spim_team *team, const void *data, size_t bytes,
                               spim_error *err);

/* All members call these three alike. The first gives them the data of rank 0. */
spim_status spim_team_follow(const spim_team *team, void *data, size_t bytes, spim_error *err);
/* Gives them the merger of all their items, so none returns before all have come. */
spim_status spim_team_pool(const spim_team *team, void *items, int64_t count, size_t item_bytes,
                           void (*merge)(void *item, const void *other), spim_error *err);

/* The same for data of which each has filled in a part, where the others have zeros. */
spim_status spim_team_unite(const spim_team *team, void *data, size_t bytes, spim_error *err);

/* Whether the index-th task falls to this member, if they take turns. */
static inline bool spim_team_has_turn(const spim_team *team, int64_t index)
{
    return team->size < 2 || index % team->size == team->rank;
}

#endif
