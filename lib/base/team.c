#include "base/team.h"

#include <stdlib.h>

#include "base/abi.h"

spim_status spim_team_read(spim_team *own, const spim_team *team, spim_error *err)
{
    SPIM_REQUIRE(team, err);
    SPIM_TRY(spim_params_read(own, sizeof *own, team, err));
    if (!own->send || !own->receive)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "a team needs both callbacks");
    if (own->rank >= 0 && own->rank < own->size) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT, "a team of %d has no rank %d", own->size, own->rank);
}

spim_status spim_team_tell(const spim_team *team, int to, const void *data, size_t bytes,
                           spim_error *err)
{
    if (!bytes || team->send(team->user, to, data, bytes)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_IO, "rank %d cannot send to rank %d", team->rank, to);
}

spim_status spim_team_hear(const spim_team *team, int from, void *data, size_t bytes,
                           spim_error *err)
{
    if (!bytes || team->receive(team->user, from, data, bytes)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_IO, "rank %d cannot receive from rank %d", team->rank, from);
}

spim_status spim_team_tell_all(const spim_team *team, const void *data, size_t bytes,
                               spim_error *err)
{
    for (int rank = 1; rank < team->size; rank++)
        SPIM_TRY(spim_team_tell(team, rank, data, bytes, err));
    return SPIM_OK;
}

spim_status spim_team_follow(const spim_team *team, void *data, size_t bytes, spim_error *err)
{
    return team->rank ? spim_team_hear(team, 0, data, bytes, err)
                      : spim_team_tell_all(team, data, bytes, err);
}

spim_status spim_team_pool(const spim_team *team, void *items, int64_t count, size_t item_bytes,
                           void (*merge)(void *item, const void *other), spim_error *err)
{
    const size_t bytes = (size_t)count * item_bytes;
    if (team->size < 2 || !bytes) return SPIM_OK;
    if (team->rank) {
        SPIM_TRY(spim_team_tell(team, 0, items, bytes, err));
        return spim_team_hear(team, 0, items, bytes, err);
    }
    char *others = malloc(bytes);
    spim_status status = others ? SPIM_OK : spim_fail_memory(err, "a message");
    for (int rank = 1; rank < team->size && !status; rank++) {
        status = spim_team_hear(team, rank, others, bytes, err);
        for (size_t at = 0; at < bytes && !status; at += item_bytes)
            merge((char *)items + at, others + at);
    }
    free(others);
    return status ? status : spim_team_tell_all(team, items, bytes, err);
}

static void merge_bits(void *byte, const void *other)
{
    *(unsigned char *)byte |= *(const unsigned char *)other;
}

spim_status spim_team_unite(const spim_team *team, void *data, size_t bytes, spim_error *err)
{
    return spim_team_pool(team, data, (int64_t)bytes, 1, merge_bits, err);
}
