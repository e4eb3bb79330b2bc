/* What the members of a team say. Rank 0 sends each an order, and its scenes as JSON. The member
 * opens them as its own, goes through its slab of the voxels, and answers with its survey and its
 * sheets. */
#ifndef SPIM_RENDER_TEAM_TALK_H
#define SPIM_RENDER_TEAM_TALK_H

#include "base/abi.h"
#include "render/pass.h"
#include "spimray/team.h"

typedef struct {
    spim_box blocks;
    uint64_t layers;
    int32_t scenes; /* 0 dismisses */
    int32_t cameras, piece;
    spim_traits assumed;
    bool surveys, padding;
} order;

typedef struct {
    uint64_t json_bytes;
    double window[2], least;
} scene_heading;

typedef struct {
    float min, max;
    spim_traits traits;
    bool has_seen_voxels, overflows;
} answer;

static inline spim_status tell(const spim_team *team, int to, const void *data, size_t bytes,
                               spim_error *err)
{
    if (team->send(team->user, to, data, bytes)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_IO, "rank %d cannot send to rank %d", team->rank, to);
}

static inline spim_status hear(const spim_team *team, int from, void *data, size_t bytes,
                               spim_error *err)
{
    if (team->receive(team->user, from, data, bytes)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_IO, "rank %d cannot receive from rank %d", team->rank, from);
}

static inline size_t peak_bytes(const spim_survey *survey)
{
    return (size_t)(survey->width * survey->height) * sizeof(float);
}

static inline size_t sheet_bytes(const spim_sheet *sheet)
{
    return sheet->plane * (size_t)sheet->planes * sizeof(float);
}

static inline spim_status read_team(spim_team *own, const spim_team *team, bool leads,
                                    spim_error *err)
{
    SPIM_REQUIRE(team, err);
    SPIM_TRY(spim_params_read(own, sizeof *own, team, err));
    if (own->send && own->receive && own->rank >= 0 && own->rank < own->size && !own->rank == leads)
        return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "a team needs both callbacks, and rank %d of %d cannot %s it", own->rank,
                     own->size, leads ? "lead" : "serve");
}

#endif
