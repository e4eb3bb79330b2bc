/* A pass that a team shares. Rank 0 sends each member an order, and the scenes of its views. The
 * member opens them as its own, takes its slab of the voxels through the same pass, and answers
 * with its statistics and its films. */
#include "render/render.h"

#include <stdlib.h>

#include "base/abi.h"
#include "base/team.h"
#include "compute/context.h"
#include "scene/scene_json.h"

/* After it come a heading, a scene, the mates' looks and any stops for each view; the assumed
 * traits of each instance that is cast; and the mates' lattices, if there are shadows to cast. */
typedef struct {
    uint64_t layers;
    int32_t scenes; /* 0 dismisses */
    int32_t views, channel, instances, gathers_statistics, gathers_lattices, casts_shadows, unused;
} order;

typedef struct {
    uint64_t json_bytes;
    double threshold;
    int32_t only_channel, has_stops;
    spim_camera camera; /* a panel's is not the scene's */
} view_heading;

typedef struct {
    double window[2], offset;
} mate_look;

/* For each instance, before its peaks. After the last come the lattices, and then the films. */
typedef struct {
    float min, max;
    spim_texture_traits traits;
    bool has_seen_voxels, overflows;
} answer;

static size_t peak_bytes(const spim_pass *pass, const spim_statistics *statistics)
{
    return pass->gathers_statistics
               ? (size_t)(statistics->width * statistics->height) * sizeof(float)
               : 0;
}

static size_t layer_bytes(const spim_host_layers *layers)
{
    return layers->plane * (size_t)layers->planes * sizeof(float);
}

static size_t stop_bytes(const spim_view *view)
{
    return (size_t)view->desc->camera.width * (size_t)view->desc->camera.height * sizeof(float);
}

static size_t lattice_bytes(const spim_lattice *lattice)
{
    return spim_lattice_points(lattice) * sizeof(float);
}

static const spim_channel_desc *channel_of(const spim_run *run, const spim_pass *pass)
{
    return &run->views->view.desc->channels[pass->channel];
}

static spim_stream_statistics *stream_of(const spim_run *run, const spim_pass *pass, int index)
{
    return &run->renderer->streams
                .at[spim_cast_instance(run->views->view.desc, channel_of(run, pass), index)];
}

static spim_status read_team(spim_team *own, const spim_team *team, bool leads, spim_error *err)
{
    SPIM_TRY(spim_team_read(own, team, err));
    if (!own->rank == leads) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT, "rank %d of %d cannot %s its team", own->rank,
                     own->size, leads ? "lead" : "serve");
}

/* ---- Rank 0 ---- */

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
    const spim_team team = ctx->team;
    ctx->team = (spim_team){0};
    return spim_team_tell_all(&team, &(order){0}, sizeof(order), err);
}

static spim_status send_view(const spim_team *team, const spim_run_view *each, int channel,
                             spim_error *err)
{
    const spim_view *view = &each->view;
    char *json;
    SPIM_TRY(spim_scene_pack(each->picture->figure.scene, &json, err));
    const float *stops = spim_stops_of(view, channel);
    const view_heading heading = {strlen(json), view->films[channel].threshold,
                                  view->desc->only_channel, stops != NULL, view->desc->camera};
    spim_status status = spim_team_tell_all(team, &heading, sizeof heading, err);
    if (!status) status = spim_team_tell_all(team, json, heading.json_bytes, err);
    free(json);
    const spim_channel_desc *lead = &view->desc->channels[channel];
    for (const int *mate = lead->mates; mate < lead->mates + lead->mate_count && !status; mate++) {
        const mate_look look = {{view->windows[*mate][0], view->windows[*mate][1]},
                                view->desc->channels[*mate].offset};
        status = spim_team_tell_all(team, &look, sizeof look, err);
    }
    return status || !stops ? status : spim_team_tell_all(team, stops, stop_bytes(view), err);
}

static spim_status send_order(const spim_team *team, const spim_run *run, const spim_pass *pass,
                              spim_error *err)
{
    const spim_channel_desc *channel = channel_of(run, pass);
    order next = {run->caster.params.layers, pass->view_count ? pass->view_count : 1,
                  pass->view_count,          pass->channel,
                  spim_cast_count(channel),  pass->gathers_statistics,
                  pass->gathers_lattices};
    for (const spim_run_view *each = run->views; each < run->views + run->view_count; each++)
        next.casts_shadows |=
            each->is_in_pass && spim_casts_shadows(each->view.desc, pass->channel);
    SPIM_TRY(spim_team_tell_all(team, &next, sizeof next, err));
    for (int64_t i = 0; i < run->view_count; i++)
        if (pass->view_count ? run->views[i].is_in_pass : i == 0)
            SPIM_TRY(send_view(team, &run->views[i], pass->channel, err));
    for (int i = 0; i < next.instances; i++)
        SPIM_TRY(spim_team_tell_all(team, &stream_of(run, pass, i)->assumed,
                                    sizeof(spim_texture_traits), err));
    for (int i = 0; i < channel->mate_count && next.casts_shadows; i++) {
        const spim_lattice *lattice = &run->supply.lattices[channel->mates[i]];
        SPIM_TRY(spim_team_tell_all(team, &lattice->key, sizeof lattice->key, err));
        SPIM_TRY(spim_team_tell_all(team, lattice->values, lattice_bytes(lattice), err));
    }
    return SPIM_OK;
}

static spim_status gather_lattice(const spim_team *team, int rank, const spim_lattice *lattice,
                                  spim_error *err)
{
    float *part = malloc(lattice_bytes(lattice));
    if (!part) return spim_fail_memory(err, "a sample of the voxels");
    const spim_status status = spim_team_hear(team, rank, part, lattice_bytes(lattice), err);
    for (size_t i = 0; i < spim_lattice_points(lattice) && !status; i++)
        if (!isnan(part[i])) lattice->values[i] = part[i];
    free(part);
    return status;
}

static spim_status gather_statistics(const spim_team *team, int rank, const spim_pass *pass,
                                     spim_stream_statistics *stream, spim_error *err)
{
    answer heading;
    SPIM_TRY(spim_team_hear(team, rank, &heading, sizeof heading, err));
    spim_statistics part = stream->statistics;
    const size_t bytes = peak_bytes(pass, &part);
    part.min = heading.min;
    part.max = heading.max;
    part.overflows = heading.overflows;
    part.peaks = bytes ? malloc(bytes) : NULL;
    if (bytes && !part.peaks) return spim_fail_memory(err, "a projection");
    const spim_status status = spim_team_hear(team, rank, part.peaks, bytes, err);
    if (!status && heading.has_seen_voxels)
        spim_stream_statistics_add(stream, &part, heading.traits);
    free(part.peaks);
    return status;
}

static spim_status gather_film(const spim_team *team, int rank, const spim_pass *pass,
                               const spim_view *view, spim_error *err)
{
    spim_host_layers part = view->films[pass->channel].host;
    part.data = malloc(layer_bytes(&part));
    if (!part.data) return spim_fail_memory(err, "the picture's layers");
    spim_status status = spim_team_hear(team, rank, part.data, layer_bytes(&part), err);
    if (!status)
        status = spim_merge_behind(view, view->desc->channels[pass->channel].first,
                                   pass->sharing_axis, &part, err);
    free(part.data);
    return status;
}

spim_status spim_team_pass(spim_run *run, spim_pass *pass, spim_progress progress, spim_error *err)
{
    spim_renderer *renderer = run->renderer;
    const spim_team *team = &renderer->ctx->team;
    const spim_channel_desc *channel = channel_of(run, pass);
    renderer->has_lost_team = true;
    SPIM_TRY(send_order(team, run, pass, err));
    SPIM_TRY(spim_run_pass(run, pass, progress, err));
    for (int rank = 1; rank < team->size; rank++) {
        for (int i = 0; i < spim_cast_count(channel); i++)
            SPIM_TRY(gather_statistics(team, rank, pass, stream_of(run, pass, i), err));
        for (int i = 0; i < channel->mate_count && pass->gathers_lattices; i++)
            SPIM_TRY(gather_lattice(team, rank, &run->supply.lattices[channel->mates[i]], err));
        for (int64_t i = 0; i < run->view_count; i++)
            if (run->views[i].is_in_pass)
                SPIM_TRY(gather_film(team, rank, pass, &run->views[i].view, err));
    }
    renderer->has_lost_team = false;
    return SPIM_OK;
}

/* ---- The other ranks ---- */

typedef struct {
    spim_scene *scene;
    spim_picture *picture;
    float threshold;
} ordered_view;

typedef struct {
    spim_team team;
    spim_render_params params;
    order order;
    ordered_view *views;
    spim_run run;
} member;

static spim_status receive_scene(const member *self, size_t bytes, spim_scene **out,
                                 spim_error *err)
{
    char *json = calloc(bytes + 1, 1);
    if (!json) return spim_fail_memory(err, "a scene");
    spim_status status = spim_team_hear(&self->team, 0, json, bytes, err);
    if (!status) status = spim_scene_unpack(json, out, err);
    free(json);
    return status;
}

static spim_status receive_view(member *self, ordered_view *view, spim_error *err)
{
    spim_renderer *renderer = self->run.renderer;
    const int channel = self->order.channel;
    view_heading heading;
    SPIM_TRY(spim_team_hear(&self->team, 0, &heading, sizeof heading, err));
    SPIM_TRY(receive_scene(self, heading.json_bytes, &view->scene, err));
    SPIM_TRY(spim_picture_create(view->scene, &view->picture, err));
    spim_figure *figure = &view->picture->figure;
    SPIM_TRY(spim_renderer_describe(renderer, view->scene, (spim_progress){0}, &figure->desc, err));
    if (channel >= figure->desc.channel_count ||
        spim_cast_count(&figure->desc.channels[channel]) != self->order.instances)
        return spim_fail(err, SPIM_ERR_IO, "rank %d finds other inputs than rank 0",
                         self->team.rank);

    figure->desc.camera = heading.camera;
    figure->desc.only_channel = heading.only_channel;
    figure->desc.sees_through = !heading.has_stops;
    const spim_channel_desc *lead = &figure->desc.channels[channel];
    for (const int *mate = lead->mates; mate < lead->mates + lead->mate_count; mate++) {
        mate_look look;
        SPIM_TRY(spim_team_hear(&self->team, 0, &look, sizeof look, err));
        spim_channel_set_offset(&figure->desc.channels[*mate], look.offset);
        memcpy(view->picture->windows[*mate], look.window, sizeof look.window);
    }
    view->threshold = (float)heading.threshold;
    SPIM_TRY(spim_figure_arrange(figure, true, false, &renderer->logger, err));
    SPIM_TRY(spim_run_add(&self->run, view->picture, 0, err));
    if (!heading.has_stops) return SPIM_OK;
    spim_view *added = &self->run.views[self->run.view_count - 1].view;
    float **stops = &added->hiding.stops[spim_body_of(added->desc, channel)];
    spim_device *device;
    SPIM_TRY(spim_context_device(renderer->ctx, &device, err));
    const spim_status status = spim_hiding_reserve(added, device, stops, err);
    spim_device_release(device);
    return status ? status : spim_team_hear(&self->team, 0, *stops, stop_bytes(added), err);
}

static spim_status plan_order(member *self, spim_error *err)
{
    spim_run *run = &self->run;
    spim_plan_terms terms;
    SPIM_TRY(spim_renderer_terms(run->renderer, &self->params, &terms, err));
    terms.rank = self->team.rank;
    terms.ranks = self->team.size;
    SPIM_TRY(spim_plan_make(&terms, run->views->view.desc, &run->plan, err));
    for (int64_t i = 1; i < run->view_count; i++)
        spim_plan_join(&run->plan, run->views->view.desc, run->views[i].view.desc);
    spim_streams_clear(&run->renderer->streams);
    return spim_run_prepare(run, err);
}

static spim_status reply(const member *self, const spim_pass *pass, spim_error *err)
{
    const spim_run *run = &self->run;
    const spim_channel_desc *channel = channel_of(run, pass);
    for (int i = 0; i < spim_cast_count(channel); i++) {
        const spim_stream_statistics *stream = stream_of(run, pass, i);
        const spim_statistics *statistics = &stream->statistics;
        const answer heading = {statistics->min, statistics->max, stream->traits,
                                stream->has_seen_voxels, statistics->overflows};
        SPIM_TRY(spim_team_tell(&self->team, 0, &heading, sizeof heading, err));
        SPIM_TRY(
            spim_team_tell(&self->team, 0, statistics->peaks, peak_bytes(pass, statistics), err));
    }
    for (int i = 0; i < channel->mate_count && pass->gathers_lattices; i++) {
        const spim_lattice *lattice = &run->supply.lattices[channel->mates[i]];
        SPIM_TRY(spim_team_tell(&self->team, 0, lattice->values, lattice_bytes(lattice), err));
    }
    for (int i = 0; i < pass->view_count; i++) {
        const spim_host_layers *host = &run->views[i].view.films[pass->channel].host;
        SPIM_TRY(spim_team_tell(&self->team, 0, host->data, layer_bytes(host), err));
    }
    return SPIM_OK;
}

static spim_status receive_survey(const member *self, const spim_pass *pass, spim_error *err)
{
    const spim_run *run = &self->run;
    const spim_channel_desc *channel = channel_of(run, pass);
    for (int i = 0; i < spim_cast_count(channel); i++)
        SPIM_TRY(spim_team_hear(&self->team, 0, &stream_of(run, pass, i)->assumed,
                                sizeof(spim_texture_traits), err));
    for (int i = 0; i < channel->mate_count && self->order.casts_shadows; i++) {
        spim_lattice *lattice = &run->supply.lattices[channel->mates[i]];
        SPIM_TRY(spim_lattice_begin(
            lattice,
            &run->views->view.instances[run->views->view.desc->channels[channel->mates[i]].first],
            stream_of(run, pass, i)->spec.factors, err));
        SPIM_TRY(spim_team_hear(&self->team, 0, &lattice->key, sizeof lattice->key, err));
        SPIM_TRY(spim_team_hear(&self->team, 0, lattice->values, lattice_bytes(lattice), err));
    }
    return SPIM_OK;
}

static spim_status carry_out(member *self, spim_error *err)
{
    spim_run *run = &self->run;
    spim_pass pass = {self->order.channel, self->order.views, self->order.gathers_statistics,
                      self->order.gathers_lattices};
    SPIM_TRY(spim_render_params_read(&self->params,
                                     SPIM_RENDER_PARAMS(.layers = self->order.layers), err));
    SPIM_TRY(receive_view(self, self->views, err));
    for (int i = 1; i < self->order.scenes; i++) SPIM_TRY(receive_view(self, &self->views[i], err));
    SPIM_TRY(plan_order(self, err));
    for (int i = 0; i < pass.view_count; i++) {
        run->views[i].is_in_pass = true;
        run->views[i].view.films[pass.channel].threshold = self->views[i].threshold;
    }

    SPIM_TRY(spim_survey_open(run, &pass, err));
    SPIM_TRY(receive_survey(self, &pass, err));
    SPIM_TRY(spim_run_pass(run, &pass, (spim_progress){0}, err));
    return reply(self, &pass, err);
}

static spim_status take_order(member *self, spim_renderer *renderer, spim_error *err)
{
    self->views = calloc((size_t)self->order.scenes, sizeof *self->views);
    if (!self->views) return spim_fail_memory(err, "the views");
    self->run = (spim_run){renderer};
    const spim_status status = carry_out(self, err);
    spim_run_clear(&self->run);
    for (int i = 0; i < self->order.scenes; i++) {
        spim_picture_destroy(self->views[i].picture);
        spim_scene_destroy(self->views[i].scene);
    }
    free(self->views);
    return status;
}

spim_status spim_team_serve(spim_context *ctx, const spim_team *team, spim_error *err)
{
    member self;
    spim_renderer *renderer;
    SPIM_TRY(read_team(&self.team, team, false, err));
    SPIM_TRY(spim_renderer_create(ctx, &renderer, err));
    spim_status status;
    do {
        status = spim_team_hear(&self.team, 0, &self.order, sizeof self.order, err);
        if (!status && self.order.scenes) status = take_order(&self, renderer, err);
    } while (!status && self.order.scenes);
    spim_renderer_destroy(renderer);
    return status;
}
