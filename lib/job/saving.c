#include "job/saving.h"

#include "base/abi.h"
#include "compute/context.h"
#include "job/fingerprint.h"

spim_status spim_team_join(spim_context *ctx, const spim_team *team, spim_error *err)
{
    SPIM_REQUIRE(ctx, err);
    spim_team own = {0};
    if (team) SPIM_TRY(spim_team_read(&own, team, err));
    ctx->peers = own;
    return SPIM_OK;
}

spim_status spim_save_chosen(spim_context *ctx, const spim_source *source, const char *path,
                             const spim_save_params *params, uint64_t choice, spim_error *err)
{
    const spim_team *team = &ctx->peers;
    spim_fingerprint print = {choice};
    if (!team->rank) SPIM_TRY(spim_save_check(source, path, params, err));
    if (spim_save_is_shared(path)) {
        const spim_print_depth depth = params->resume ? SPIM_PRINT_ALL : SPIM_PRINT_FILES;
        SPIM_TRY(spim_fingerprint_take(source, team->rank ? SPIM_PRINT_RECIPE : depth,
                                       spim_progress_begin(params->progress, params->progress_user,
                                                           params->resume ? "resuming" : "writing"),
                                       &print, err));
    } else if (team->rank) {
        return SPIM_OK;
    } else if (team->size > 1) {
        spim_log(&ctx->logger, SPIM_LOG_WARNING,
                 "rank 0 writes '%s' alone; only an .ome.zarr is shared among the ranks", path);
    }
    return spim_save(ctx, source, path, params, &print, err);
}

spim_status spim_source_save(spim_context *ctx, spim_source *source, const char *path,
                             const spim_save_params *params, spim_error *err)
{
    SPIM_REQUIRE(ctx, err);
    SPIM_REQUIRE(source, err);
    SPIM_REQUIRE(path, err);
    spim_save_params own;
    SPIM_TRY(spim_params_read(&own, sizeof own, params, err));
    return spim_save_chosen(ctx, source, path, &own, 0, err);
}
