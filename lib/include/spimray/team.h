/* Sharing a picture, or the writing of a volume, among processes on one machine or many. The
 * library does not care how they talk; spimray-mpi uses MPI. */
#ifndef SPIMRAY_TEAM_H
#define SPIMRAY_TEAM_H

#include "context.h"

/* All members run the same version on the same kind of processor, and find the inputs under the
 * same paths. Messages go between rank 0 and another, in order, and are received with the size
 * that they were sent with. Both callbacks block, and return false if they fail. */
typedef struct {
    size_t struct_size;
    int rank, size;
    bool (*send)(void *user, int to, const void *data, size_t bytes);
    bool (*receive)(void *user, int from, void *data, size_t bytes);
    void *user;
} spim_team;
#define SPIM_TEAM(...) SPIM_PARAMS(spim_team, __VA_ARGS__)

/* For rank 0. From now on the context's renderers, one at a time, stream each picture exactly and
 * give every member a share of its voxels. After a failed render the team cannot go on. */
SPIM_API spim_status spim_team_lead(spim_context *ctx, const spim_team *team, spim_error *err);
/* For rank 0: lets the others return. */
SPIM_API spim_status spim_team_dismiss(spim_context *ctx, spim_error *err);

/* For the other ranks: casts their shares until they are dismissed. */
SPIM_API spim_status spim_team_serve(spim_context *ctx, const spim_team *team, spim_error *err);

/* For all ranks. From now on they make the same calls of spim_source_save, spim_filter_to_files
 * and those of stitch.h. They share the links between tiles, and the work of an OME-Zarr, whose
 * folder they must all see. Rank 0 alone writes any other output. If a call fails, the caller must
 * end the other members, which may be waiting. With NULL the context works on its own again. */
SPIM_API spim_status spim_team_join(spim_context *ctx, const spim_team *team, spim_error *err);

#endif
