/* The side of a team's other ranks. */
#include <stdlib.h>

#include "render/renderer.h"
#include "render/team_talk.h"
#include "scene/scene_json.h"
#include "volume/reduction.h"

typedef struct {
    spim_team team;
    spim_renderer *renderer;
    order order;
    spim_scene **scenes; /* one for each of the order's, as are the next two */
    spim_shot **shots;
    spim_collage *collages;
} member;

static spim_status receive_scene(member *self, const scene_heading *heading, spim_scene **out,
                                 spim_error *err)
{
    char *json = calloc(heading->json_bytes + 1, 1);
    if (!json) return spim_fail_memory(err, "a scene");
    spim_status status = hear(&self->team, 0, json, heading->json_bytes, err);
    if (!status) status = spim_scene_unpack(json, out, err);
    free(json);
    return status;
}

static spim_status receive_shot(member *self, int index, spim_error *err)
{
    scene_heading heading;
    SPIM_TRY(hear(&self->team, 0, &heading, sizeof heading, err));
    SPIM_TRY(receive_scene(self, &heading, &self->scenes[index], err));
    SPIM_TRY(spim_shot_open(self->renderer, self->scenes[index],
                            SPIM_RENDER_PARAMS(.layers = self->order.layers), &self->shots[index],
                            err));
    spim_shot *shot = self->shots[index];
    if (self->order.piece >= spim_layout_pieces(&shot->layout))
        return spim_fail(err, SPIM_ERR_IO, "rank %d finds other inputs than rank 0",
                         self->team.rank);
    SPIM_TRY(spim_supply_plan(self->renderer, shot, err));
    int channel = self->order.piece % shot->layout.count;
    memcpy(shot->windows[channel], heading.window, sizeof heading.window);
    if (index >= self->order.cameras) return SPIM_OK;
    return spim_collage_begin(shot, channel, (float)heading.least, self->renderer->for_canvas,
                              &self->collages[index], err);
}

static spim_status reply(const member *self, const spim_census *census, spim_error *err)
{
    const spim_survey *survey = &census->survey;
    answer heading = {survey->min, survey->max, census->traits, census->has_seen_voxels,
                      survey->overflows};
    SPIM_TRY(tell(&self->team, 0, &heading, sizeof heading, err));
    if (self->order.surveys) SPIM_TRY(tell(&self->team, 0, survey->peaks, peak_bytes(survey), err));
    for (int camera = 0; camera < self->order.cameras; camera++) {
        const spim_sheet *sheet = self->collages[camera].sheet;
        SPIM_TRY(tell(&self->team, 0, sheet->data, sheet_bytes(sheet), err));
    }
    return SPIM_OK;
}

static spim_status carry_out(member *self, spim_census *census, spim_error *err)
{
    const order *asked = &self->order;
    SPIM_TRY(receive_shot(self, 0, err));
    for (int i = 1; i < asked->scenes; i++) SPIM_TRY(receive_shot(self, i, err));
    const spim_shot *first = self->shots[0];
    spim_volume_spec spec = spim_spec_for(&first->layout.channels[asked->piece], first->factors);
    spim_census_renew(census, &spec);
    if (asked->surveys) SPIM_TRY(spim_census_open(census, err));
    spim_pass pass = {&self->renderer->residency,
                      census,
                      asked->piece,
                      self->collages,
                      asked->cameras,
                      asked->surveys,
                      asked->assumed};
    spim_pass_prepare(&pass, spec);
    SPIM_TRY(spim_pass_run(&pass, asked->blocks, (spim_progress){0}, err));
    return reply(self, census, err);
}

static spim_status take_order(member *self, spim_error *err)
{
    size_t count = (size_t)self->order.scenes;
    spim_census census = {0};
    self->scenes = calloc(count, sizeof(void *));
    self->shots = calloc(count, sizeof(void *));
    self->collages = calloc(count, sizeof *self->collages);
    bool has_memory = self->scenes && self->shots && self->collages;
    spim_status status =
        has_memory ? carry_out(self, &census, err) : spim_fail_memory(err, "the cameras");
    for (size_t i = 0; i < count && has_memory; i++) {
        spim_shot_close(self->shots[i]);
        spim_scene_destroy(self->scenes[i]);
    }
    spim_census_clear(&census);
    free(self->scenes);
    free(self->shots);
    free(self->collages);
    return status;
}

spim_status spim_team_serve(spim_context *ctx, const spim_team *team, spim_error *err)
{
    member self;
    SPIM_TRY(read_team(&self.team, team, false, err));
    SPIM_TRY(spim_renderer_create(ctx, &self.renderer, err));
    self.renderer->serves_team = true;
    spim_status status;
    do {
        status = hear(&self.team, 0, &self.order, sizeof self.order, err);
        if (!status && self.order.scenes) status = take_order(&self, err);
    } while (!status && self.order.scenes);
    spim_renderer_destroy(self.renderer);
    return status;
}
