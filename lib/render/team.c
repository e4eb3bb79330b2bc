/* The side of a team's rank 0. */
#include "render/team.h"

#include <stdlib.h>

#include "compute/context.h"
#include "render/team_talk.h"
#include "scene/scene_json.h"
#include "source/boxes.h"

spim_status spim_team_lead(spim_context *ctx, const spim_team *team, spim_error *err)
{
    SPIM_REQUIRE(ctx, err);
    spim_team own;
    SPIM_TRY(read_team(&own, team, true, err));
    ctx->team = own;
    return SPIM_OK;
}

spim_status spim_team_dismiss(spim_context *ctx, spim_error *err)
{
    SPIM_REQUIRE(ctx, err);
    spim_team team = ctx->team;
    ctx->team = (spim_team){0};
    for (int rank = 1; rank < team.size; rank++)
        SPIM_TRY(tell(&team, rank, &(order){0}, sizeof(order), err));
    return SPIM_OK;
}

static spim_status send_scene(const spim_team *team, const spim_shot *shot, int channel,
                              float least, spim_error *err)
{
    char *json;
    SPIM_TRY(spim_scene_pack(shot->scene, &json, err));
    const double *window = shot->windows[channel];
    scene_heading heading = {strlen(json), {window[0], window[1]}, least};
    spim_status status = SPIM_OK;
    for (int rank = 1; rank < team->size && !status; rank++) {
        status = tell(team, rank, &heading, sizeof heading, err);
        if (!status) status = tell(team, rank, json, heading.json_bytes, err);
    }
    free(json);
    return status;
}

static spim_box share_of(spim_box blocks, int axis, int rank, int size)
{
    int64_t start = blocks.start[axis], side = spim_box_side(blocks, axis);
    blocks.start[axis] = start + side * rank / size;
    blocks.stop[axis] = start + side * (rank + 1) / size;
    return blocks;
}

static spim_status send_orders(const spim_team *team, const spim_shot *shot, const spim_pass *pass,
                               spim_box blocks, int axis, spim_error *err)
{
    for (int rank = 1; rank < team->size; rank++) {
        order next = {share_of(blocks, axis, rank, team->size),
                      shot->params.layers,
                      pass->count ? pass->count : 1,
                      pass->count,
                      pass->piece,
                      pass->assumed,
                      pass->surveys};
        SPIM_TRY(tell(team, rank, &next, sizeof next, err));
    }
    if (!pass->count) return send_scene(team, shot, 0, 0, err);
    for (const spim_collage *each = pass->collages; each < pass->collages + pass->count; each++)
        SPIM_TRY(send_scene(team, each->shot, each->channel, each->sheet->least, err));
    return SPIM_OK;
}

static spim_status gather_survey(const spim_team *team, int rank, spim_pass *pass, spim_error *err)
{
    answer heading;
    SPIM_TRY(hear(team, rank, &heading, sizeof heading, err));
    spim_survey part = pass->census->survey;
    part.min = heading.min;
    part.max = heading.max;
    part.overflows = heading.overflows;
    part.peaks = pass->surveys ? malloc(peak_bytes(&part)) : NULL;
    if (pass->surveys && !part.peaks) return spim_fail_memory(err, "a projection");
    spim_status status =
        part.peaks ? hear(team, rank, part.peaks, peak_bytes(&part), err) : SPIM_OK;
    if (!status && heading.has_seen_voxels) spim_census_add(pass->census, &part, heading.traits);
    free(part.peaks);
    return status;
}

static spim_status gather_sheet(const spim_team *team, int rank, spim_collage *collage, int piece,
                                int axis, spim_error *err)
{
    spim_sheet part = *collage->sheet;
    part.data = malloc(sheet_bytes(&part));
    if (!part.data) return spim_fail_memory(err, "the picture's layers");
    spim_status status = hear(team, rank, part.data, sheet_bytes(&part), err);
    if (!status) status = spim_collage_append(collage, piece, axis, &part, err);
    free(part.data);
    return status;
}

spim_status spim_team_run(spim_renderer *renderer, const spim_shot *shot, spim_pass *pass,
                          spim_box blocks, spim_progress progress, spim_error *err)
{
    const spim_team *team = &renderer->ctx->team;
    if (spim_box_is_empty(blocks)) return SPIM_OK;
    int axis = spim_bricks_sharing_axis(&pass->bricks, blocks, team->size);
    renderer->has_lost_team = true;
    SPIM_TRY(send_orders(team, shot, pass, blocks, axis, err));
    SPIM_TRY(spim_pass_run(pass, share_of(blocks, axis, 0, team->size), progress, err));
    for (int rank = 1; rank < team->size; rank++) {
        SPIM_TRY(gather_survey(team, rank, pass, err));
        for (int camera = 0; camera < pass->count; camera++)
            SPIM_TRY(gather_sheet(team, rank, &pass->collages[camera], pass->piece, axis, err));
    }
    renderer->has_lost_team = false;
    return SPIM_OK;
}
