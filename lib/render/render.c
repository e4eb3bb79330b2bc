/* From scenes to frames. The steps stand in the order in which they are taken, and spim_task_run
 * at the end strings them together:
 *
 *   1. resolve each scene into a picture, which has a description for each panel
 *   2. plan a run of views that share their voxels
 *   3. supply the voxels, or get ready to stream them
 *   4. pass over the bricks of each channel whose film must be merged
 *   5. develop each view: find what is hidden, choose the windows that are still open, cast,
 *      composite, annotate
 *   6. deliver each picture whose panels are all done
 *
 * No step asks which mode a channel has. They go by its row, `channel->mode`: casting builds the
 * row's kernel (cast.c), merging calls its `merge` (merge.c), and its flags say what a window
 * needs.
 */
#include "render/render.h"

#include <stdlib.h>

#include "base/growing.h"
#include "source/boxes.h"

enum { MOST_VIEWS_OF_A_RUN = 1024 };

typedef struct {
    size_t scene;
    int panel;
} place;

typedef struct {
    spim_renderer *renderer;
    const spim_task *task;
    spim_picture **pictures; /* for each scene; NULL before it is resolved and once delivered */
    place next;              /* the first view that is not developed */
    int attempt;             /* at the offsets of that view's picture; see codings.h */
} queue;

static spim_progress progress_of(const spim_render_params *params, const char *task)
{
    return spim_progress_begin(params->progress, params->progress_user, task);
}

/* ---- 1. Resolve ---- */

static spim_status resolve(queue *self, size_t index, spim_error *err)
{
    if (self->pictures[index]) return SPIM_OK;
    const spim_task *task = self->task;
    SPIM_TRY(spim_picture_create(task->scenes[index], &self->pictures[index], err));
    spim_figure *figure = &self->pictures[index]->figure;
    SPIM_TRY(
        spim_renderer_resolve(self->renderer, figure->scene, &task->params, &figure->desc, err));
    if (task->adjust_desc)
        task->adjust_desc(task->user, &figure->desc);
    else
        SPIM_TRY(spim_annotations_build(figure->scene, &self->renderer->inputs.shown, &figure->desc,
                                        &self->renderer->marks, &self->renderer->logger,
                                        progress_of(&task->params, "reading"), &figure->annotations,
                                        err));
    spim_codings_apply(&self->renderer->codings, &task->params, &figure->desc);
    const bool is_bare = task->adjust_desc || task->take_settled;
    SPIM_TRY(
        spim_figure_arrange(figure, is_bare, task->params.layers, &self->renderer->logger, err));
    if (!task->params.layers || is_bare || (task->params.flags & SPIM_RENDER_PROGRESSIVE))
        return SPIM_OK;
    return spim_figure_add_layer_panels(figure, task->params.layers & SPIM_LAYER_VALUES, err);
}

static void drop_pictures(queue *self)
{
    for (size_t i = 0; i < self->task->count; i++) {
        spim_picture_destroy(self->pictures[i]);
        self->pictures[i] = NULL;
    }
}

static place after(const queue *self, place at)
{
    const bool is_last = at.panel + 1 == self->pictures[at.scene]->figure.cast_count;
    return is_last ? (place){at.scene + 1, 0} : (place){at.scene, at.panel + 1};
}

/* ---- 2. Plan ---- */

spim_status spim_run_add(spim_run *run, spim_picture *picture, int panel, spim_error *err)
{
    SPIM_TRY(SPIM_RESERVE(run->views, run->capacity, run->view_count, err));
    const spim_panel *own = &picture->figure.panels[panel];
    run->views[run->view_count++] =
        (spim_run_view){picture, own, {&own->desc, own->desc.instances, picture->windows}};
    return SPIM_OK;
}

/* Streaming is slow, so the next views share it, as far as the host has room for their films. */
static spim_status join_followers(queue *self, spim_run *run, spim_error *err)
{
    const spim_render_desc *first = run->views->view.desc;
    const uint64_t layers = self->task->params.layers, room = spim_merge_room(&run->plan);
    uint64_t bytes = spim_merge_bytes(first, layers);
    for (place at = after(self, self->next);
         at.scene < self->task->count && run->view_count < MOST_VIEWS_OF_A_RUN;
         at = after(self, at)) {
        SPIM_TRY(resolve(self, at.scene, err));
        const spim_render_desc *desc = &self->pictures[at.scene]->figure.panels[at.panel].desc;
        bytes += spim_merge_bytes(desc, layers);
        if (bytes > room || !spim_plan_join(&run->plan, first, desc)) break;
        SPIM_TRY(spim_run_add(run, self->pictures[at.scene], at.panel, err));
    }
    return SPIM_OK;
}

static spim_status plan_run(queue *self, spim_run *run, spim_error *err)
{
    const spim_task *task = self->task;
    spim_picture *picture = self->pictures[self->next.scene];
    run->has_company = task->count > 1 || picture->figure.cast_count > 1;
    run->only_settles = task->take_settled;
    SPIM_TRY(spim_run_add(run, picture, self->next.panel, err));

    spim_plan_terms terms;
    SPIM_TRY(spim_renderer_terms(self->renderer, &task->params, &terms, err));
    terms.starts_cold &= !run->has_company;
    if (task->adjust_desc) terms.ranks = 0;
    SPIM_TRY(spim_plan_make(&terms, run->views->view.desc, &run->plan, err));
    return run->plan.streams ? join_followers(self, run, err) : SPIM_OK;
}

spim_status spim_run_prepare(spim_run *run, spim_error *err)
{
    const spim_render_desc *first = run->views->view.desc;
    run->caster = spim_renderer_adopt(run->renderer, &run->plan, first);
    for (spim_run_view *each = run->views; each < run->views + run->view_count; each++) {
        spim_films *films =
            run->view_count > 1 ? &each->own_films : &run->caster.framebuffer->films;
        SPIM_TRY(spim_films_lay_out(films, each->view.desc, run->caster.params.layers, err));
        each->view.films = films->at;
        each->view.supply = &run->supply;
    }
    if (run->view_count > 1) spim_framebuffer_forget(run->caster.framebuffer);
    SPIM_TRY(spim_supply_begin(&run->supply, first, run->plan.factors, err));
    run->supply.lattices = run->renderer->lattices;
    return run->plan.streams ? spim_streams_renew(&run->renderer->streams, first, &run->supply,
                                                  &run->renderer->cache.serials, err)
                             : SPIM_OK;
}

/* ---- 3. Supply ---- */

static spim_status supply_voxels(spim_run *run, spim_error *err)
{
    const spim_plan *plan = &run->plan;
    spim_view *view = &run->views->view;
    const bool is_progressive =
        !plan->streams && (plan->terms.params.flags & SPIM_RENDER_PROGRESSIVE);
    run->voxel_bytes = plan->streams || is_progressive
                           ? plan->for_voxels
                           : spim_reduction_bytes(plan->terms.device, view->desc, plan->factors);
    if (!is_progressive)
        spim_reduction_announce(plan->terms.device, view->desc, plan->for_voxels, plan->factors,
                                run->caster.logger);
    if (plan->streams) return SPIM_OK;
    SPIM_TRY(spim_renderer_load(run->renderer, plan, run->views->picture->figure.scene, view->desc,
                                &run->supply, err));
    view->instances = run->supply.resident.instances;
    return spim_survey_resident(run, err);
}

/* All panels of a picture have the windows of its main one. */
static spim_status choose_windows(spim_run *run, spim_error *err)
{
    for (spim_run_view *each = run->views; each < run->views + run->view_count; each++)
        if (spim_is_main(each))
            SPIM_TRY(spim_windows_from_statistics(each->view.desc, &run->supply,
                                                  &run->renderer->windows, each->view.windows,
                                                  each->picture->percentiles, err));
    return SPIM_OK;
}

/* ---- 4. Pass over the bricks ---- */

static spim_status merge_brick(spim_run *run, const spim_pass *pass, const spim_brick *brick,
                               spim_volume *const *volumes, spim_progress progress, spim_error *err)
{
    int done = 0;
    for (spim_run_view *each = run->views; each < run->views + run->view_count; each++)
        if (each->is_in_pass)
            SPIM_TRY(spim_merger_add(&each->merger, &run->caster, brick, volumes,
                                     spim_progress_share(progress, done++, pass->view_count), err));
    return SPIM_OK;
}

/* The instance that the channel's `mate`-th mate has beside a brick's own. */
static int instance_beside(const spim_run *run, const spim_pass *pass, const spim_brick *brick,
                           int mate)
{
    const spim_render_desc *desc = run->views->view.desc;
    return mate ? spim_cast_instance(desc, &desc->channels[pass->channel], mate) : brick->instance;
}

/* Gives their count, which is that of the mates. */
static int requests_for(const spim_run *run, const spim_pass *pass, const spim_brick *brick,
                        spim_volume_request *requests)
{
    const spim_render_desc *desc = run->views->view.desc;
    const int count = desc->channels[pass->channel].mate_count;
    for (int i = 0; i < count; i++) {
        const spim_instance *instance = &desc->instances[instance_beside(run, pass, brick, i)];
        requests[i] = (spim_volume_request){spim_spec_for(desc, instance, run->plan.factors)};
        requests[i].spec.region.box = brick->loaded;
    }
    return count;
}

/* The next brick loads while this one is cast. */
static spim_status stream_brick(spim_run *run, const spim_pass *pass, const spim_brick *brick,
                                spim_progress progress, spim_error *err)
{
    spim_brick_cache *cache = &run->renderer->cache;
    spim_volume_request requests[SPIM_MAX_MATES];
    spim_volume *volumes[SPIM_MAX_MATES];
    const int count = requests_for(run, pass, brick, requests);
    SPIM_TRY(spim_progress_report(progress, 0, err));
    SPIM_TRY(spim_brick_cache_require(cache, requests, count, spim_progress_share(progress, 0, 2),
                                      volumes, err));
    const bool has_next = brick + 1 < pass->bricks + pass->brick_count;
    spim_brick_cache_prefetch(cache, SPIM_FOR_NEXT, requests,
                              has_next ? requests_for(run, pass, brick + 1, requests) : 0);

    /* Gaps or faint steps anywhere keep texture units from interpolating. Each brick is cast by
     * what is assumed of the whole volume, so that all round alike; make_pass checks that
     * afterwards. */
    spim_texture_traits own[SPIM_MAX_MATES];
    for (int i = 0; i < count; i++) own[i] = spim_traits_of(&volumes[i]->voxels);
    spim_status status = SPIM_OK;
    for (int i = 0; i < count && !status; i++) {
        const int instance = instance_beside(run, pass, brick, i);
        spim_stream_statistics *stream = &run->renderer->streams.at[instance];
        spim_stream_statistics_add(stream, &volumes[i]->statistics, own[i]);
        spim_traits_set(&volumes[i]->voxels,
                        (spim_texture_traits){own[i].has_gaps || stream->assumed.has_gaps,
                                              stream->assumed.fine_steps});
        if (pass->gathers_lattices)
            status = spim_survey_volume(run, run->views->view.instances[instance].channel,
                                        volumes[i], err);
    }
    if (!status)
        status = merge_brick(run, pass, brick, volumes, spim_progress_share(progress, 1, 2), err);
    for (int i = 0; i < count; i++) spim_traits_set(&volumes[i]->voxels, own[i]);
    return status;
}

static spim_status merge_resident(spim_run *run, const spim_pass *pass, const spim_brick *brick,
                                  spim_progress progress, spim_error *err)
{
    spim_volume *volumes[SPIM_MAX_MATES];
    for (int i = 0; i < run->views->view.desc->channels[pass->channel].mate_count; i++)
        volumes[i] = run->supply.volumes[instance_beside(run, pass, brick, i)];
    return merge_brick(run, pass, brick, volumes, progress, err);
}

static spim_status take_bricks(spim_run *run, spim_pass *pass, spim_progress progress,
                               spim_error *err)
{
    const spim_render_desc *descs[MOST_VIEWS_OF_A_RUN] = {run->views->view.desc};
    for (int64_t i = 0, count = 0; i < run->view_count; i++)
        if (run->views[i].is_in_pass) descs[count++] = run->views[i].view.desc;
    SPIM_TRY(spim_plan_pass(&run->plan, descs, pass, err));
    if (run->plan.streams)
        spim_log(&run->caster.device->logger, SPIM_LOG_DEBUG,
                 "streaming '%s' in %d x %d x %d bricks",
                 descs[0]->instances[descs[0]->channels[pass->channel].first].source->name,
                 (int)pass->counts[0], (int)pass->counts[1], (int)pass->counts[2]);
    for (spim_run_view *each = run->views; each < run->views + run->view_count; each++)
        if (each->is_in_pass) SPIM_TRY(spim_merger_begin(&each->merger, &each->view, pass, err));

    for (int64_t i = 0; i < pass->brick_count; i++) {
        const spim_brick *brick = &pass->bricks[i];
        const spim_progress own = spim_progress_share(progress, i, pass->brick_count);
        SPIM_TRY((brick->is_whole ? merge_resident : stream_brick)(run, pass, brick, own, err));
    }
    return SPIM_OK;
}

spim_status spim_run_pass(spim_run *run, spim_pass *pass, spim_progress progress, spim_error *err)
{
    const spim_status status = take_bricks(run, pass, progress, err);
    if (run->plan.streams) spim_brick_cache_prefetch(&run->renderer->cache, SPIM_FOR_NEXT, NULL, 0);
    for (int64_t i = 0; i < run->view_count; i++) spim_merger_clear(&run->views[i].merger);
    free(pass->bricks);
    pass->bricks = NULL;
    return status;
}

static bool knows_windows(const spim_run *run)
{
    for (int c = 0; c < run->views->view.desc->channel_count; c++)
        if (spim_lacks_statistics(run, c)) return false;
    return true;
}

/* Values up to this one may be skipped. Layers need all, and so does a window that is unknown. */
static float threshold_of(const spim_run *run, const spim_view *view, int channel)
{
    const spim_render_params *params = &run->caster.params;
    if (params->layers ||
        !(spim_window_is_given(&view->desc->channels[channel]) || knows_windows(run)))
        return -INFINITY;
    /* Streaming again for another gamma would take long. */
    return spim_skip_threshold(view, channel,
                               !run->plan.streams || run->has_company ||
                                   (params->flags & (SPIM_RENDER_DRAFT | SPIM_RENDER_ONCE)));
}

/* To settle a scene takes only the films that a window comes from, and those that hide them. */
static bool needs_film(const spim_run *run, const spim_render_desc *desc, int channel)
{
    for (int c = 0; c < desc->channel_count; c++)
        if (spim_window_needs_film(&desc->channels[c]) &&
            (c == channel || spim_hides_from(desc, channel, spim_body_of(desc, c))))
            return true;
    return !run->only_settles;
}

/* Marks and counts the views whose films do not yet hold their rays. */
static int enrol_views(spim_run *run, int channel, bool casts)
{
    int count = 0;
    for (spim_run_view *each = run->views; each < run->views + run->view_count; each++) {
        spim_film *film = &each->view.films[channel];
        const float threshold = threshold_of(run, &each->view, channel);
        each->is_in_pass = casts && film->planes && needs_film(run, each->view.desc, channel) &&
                           (film->key != spim_merge_key(&run->caster, &each->view, channel) ||
                            film->threshold > threshold);
        if (!each->is_in_pass) continue;
        film->key = 0; /* until the pass is complete */
        film->threshold = threshold;
        count++;
    }
    return count;
}

static spim_status stream_pass(spim_run *run, spim_pass *pass, spim_progress progress,
                               spim_error *err)
{
    SPIM_TRY(spim_survey_open(run, pass, err));
    SPIM_TRY(run->plan.terms.ranks ? spim_team_pass(run, pass, progress, err)
                                   : spim_run_pass(run, pass, progress, err));
    spim_survey_close(run, pass);
    return SPIM_OK;
}

/* Without `casts`, it only gathers the statistics. A pass is repeated if the voxels prove unfit
 * for the texture units. */
static spim_status make_pass(spim_run *run, int channel, bool casts, spim_progress progress,
                             spim_error *err)
{
    const spim_render_desc *desc = run->views->view.desc;
    const spim_channel_desc *own = &desc->channels[channel];
    for (;;) {
        spim_pass pass = {channel, enrol_views(run, channel, casts),
                          spim_lacks_statistics(run, channel),
                          run->plan.streams && spim_lacks_lattices(run, channel)};
        if (!pass.view_count && !pass.gathers_statistics) return SPIM_OK;
        SPIM_TRY((run->plan.streams ? stream_pass : spim_run_pass)(run, &pass, progress, err));
        if (!run->plan.streams || !pass.view_count || run->caster.device->form != SPIM_FORM_IMAGE ||
            spim_streams_were_as_assumed(&run->renderer->streams, desc, own))
            break;
        spim_log(run->caster.logger, SPIM_LOG_NOTE,
                 "'%s' is too faint or has gaps for the device's texture units; streaming it "
                 "again without them",
                 desc->instances[own->first].source->name);
    }
    for (spim_run_view *each = run->views; each < run->views + run->view_count; each++)
        if (each->is_in_pass)
            each->view.films[channel].key = spim_merge_key(&run->caster, &each->view, channel);
    return SPIM_OK;
}

static spim_status hide_from(spim_run *run, spim_view *view, spim_body body, spim_error *err);

/* A channel that is one resident volume needs no pass, and its film never leaves the device. */
static spim_status merge_films(spim_run *run, spim_error *err)
{
    const spim_view *first = &run->views->view;
    const int channels = first->desc->channel_count;
    if (run->plan.statistics_first && !knows_windows(run)) {
        const spim_progress progress = progress_of(&run->caster.params, "surveying");
        spim_log(run->caster.logger, SPIM_LOG_NOTE,
                 "the data is read twice, first for an automatic window or for shadows; --window "
                 "and --light flat save that");
        for (int c = 0; c < channels; c++)
            SPIM_TRY(make_pass(run, c, false, spim_progress_share(progress, c, channels), err));
    }
    SPIM_TRY(choose_windows(run, err));
    const spim_progress progress =
        progress_of(&run->caster.params, run->plan.streams ? "streaming" : "rendering");
    for (int i = 0, done = 0; i < SPIM_BODY_COUNT * channels; i++) {
        const int c = i % channels;
        const spim_body body = spim_body_of(first->desc, c);
        const spim_channel_desc *own = &first->desc->channels[c];
        if ((int)body != i / channels) continue;
        if (own->count == 1 && run->supply.volumes[own->first]) {
            spim_film_unmerge(&first->films[c]);
            continue;
        }
        for (spim_run_view *each = run->views; each < run->views + run->view_count; each++)
            if (spim_is_hidden(each->view.desc, c))
                SPIM_TRY(hide_from(run, &each->view, body, err));
        SPIM_TRY(make_pass(run, c, true, spim_progress_share(progress, done++, channels), err));
        if (run->plan.streams) SPIM_TRY(choose_windows(run, err));
    }
    return SPIM_OK;
}

/* ---- 5. Develop ---- */

/* Has a screen tile of a film in the framebuffer: a merged film is uploaded, any other is cast. A
 * viewer asks for the rows in `parts` interleaved shares, so rays are cast up to `last_part`. New
 * rays then get their ambient occlusion, if that option is on. */
static spim_status expose(spim_run *run, const spim_view *view, int channel, int64_t screen_tile,
                          int last_part, float threshold, spim_progress progress, spim_error *err)
{
    spim_caster *caster = &run->caster;
    bool is_new = true;
    if (!view->films[channel].planes) return SPIM_OK;
    SPIM_TRY(view->films[channel].host.data
                 ? spim_film_upload(&view->films[channel], caster->framebuffer, screen_tile, err)
                 : spim_cast_tile(caster, view, channel, screen_tile, last_part, threshold,
                                  progress, &is_new, err));
    return is_new ? spim_occlude(caster, view, channel, screen_tile, err) : SPIM_OK;
}

static spim_status prepare_framebuffer(spim_run *run, const spim_view *view, spim_error *err)
{
    const spim_render_params *params = &run->caster.params;
    run->film_bytes = run->plan.for_films; /* if the device refuses, it may have needed all that */
    SPIM_TRY(spim_renderer_prepare_framebuffer(
        run->renderer, &run->caster, spim_needs_of(view->desc, params->layers, params->parts),
        err));
    run->film_bytes = spim_renderer_film_bytes(run->renderer); /* what it really took */
    return SPIM_OK;
}

/* Finds where the bodies before this one hide it. The framebuffer then still holds their films,
 * unless the picture has several tiles. */
static spim_status hide_from(spim_run *run, spim_view *view, spim_body body, spim_error *err)
{
    spim_framebuffer *framebuffer = run->caster.framebuffer;
    const spim_progress progress = progress_of(&run->caster.params, "rendering");
    SPIM_TRY(prepare_framebuffer(run, view, err));
    const int64_t screen_tiles = spim_framebuffer_tiles(framebuffer);
    for (spim_body *next = &view->hiding.next; *next < body; ++*next)
        for (int64_t i = 0; i < view->desc->channel_count * screen_tiles; i++) {
            const int c = (int)(i / screen_tiles);
            const int64_t screen_tile = i % screen_tiles;
            if (spim_body_of(view->desc, c) != *next || !spim_hides_from(view->desc, c, body) ||
                !needs_film(run, view->desc, c))
                continue;
            SPIM_TRY(expose(run, view, c, screen_tile, run->caster.params.part,
                            threshold_of(run, view, c),
                            spim_progress_share(progress, screen_tile, screen_tiles), err));
            SPIM_TRY(spim_hiding_add(&run->caster, view, c, screen_tile, err));
        }
    return SPIM_OK;
}

/* Such a window needs the channel's whole picture first. The framebuffer then still holds it,
 * unless the picture has several tiles. */
static spim_status window_from_film(spim_run *run, const spim_run_view *each, int channel,
                                    float *thumbnail, spim_error *err)
{
    const spim_view *view = &each->view;
    spim_framebuffer *framebuffer = run->caster.framebuffer;
    const spim_progress progress = progress_of(&run->caster.params, "measuring");
    const int64_t screen_tiles = spim_framebuffer_tiles(framebuffer);
    spim_host_layers values;
    spim_status status = spim_host_layers_create(&view->desc->camera, 1, &values, err);
    for (int64_t screen_tile = 0; screen_tile < screen_tiles && !status; screen_tile++) {
        status = expose(run, view, channel, screen_tile, run->caster.params.parts - 1, -INFINITY,
                        spim_progress_share(progress, screen_tile, screen_tiles), err);
        if (!status)
            status = spim_framebuffer_download(framebuffer, SPIM_BUFFER_LAYERS,
                                               view->films[channel].first_plane, screen_tile,
                                               values.data, values.row * sizeof(float), err);
    }
    const spim_channel_desc *own = &view->desc->channels[channel];
    if (!status)
        spim_window_from_film(own, run->supply.known[own->first].statistics, &values,
                              view->windows[channel], each->picture->percentiles[channel],
                              thumbnail);
    spim_host_layers_clear(&values);
    return status;
}

static spim_status windows_from_films(spim_run *run, const spim_run_view *each, spim_error *err)
{
    const spim_render_desc *desc = each->view.desc;
    int count = 0;
    for (int c = 0; c < desc->channel_count; c++)
        count += spim_window_needs_film(&desc->channels[c]);
    spim_thumbnail *thumbnails =
        count > 1 ? malloc((size_t)desc->channel_count * sizeof *thumbnails) : NULL;
    spim_status status = count > 1 && !thumbnails ? spim_fail_memory(err, "a projection") : SPIM_OK;
    for (int c = 0; c < desc->channel_count && !status; c++)
        if (spim_window_needs_film(&desc->channels[c]))
            status = window_from_film(run, each, c, thumbnails ? thumbnails[c] : NULL, err);
    if (!status) status = spim_windows_balance(desc, true, thumbnails, each->view.windows, err);
    free(thumbnails);
    return status;
}

/* `pixels` has none if the panel gives only layers. */
static spim_status develop_tiles(spim_run *run, const spim_run_view *each, spim_bitmap pixels,
                                 spim_error *err)
{
    spim_caster *caster = &run->caster;
    const spim_view *view = &each->view;
    const spim_progress progress = progress_of(&caster->params, "rendering");
    const int64_t screen_tiles = spim_framebuffer_tiles(caster->framebuffer);
    const int channels = view->desc->channel_count;
    for (int64_t screen_tile = 0; screen_tile < screen_tiles; screen_tile++) {
        for (int c = 0; c < channels; c++) {
            SPIM_TRY(expose(
                run, view, c, screen_tile, caster->params.part, threshold_of(run, view, c),
                spim_progress_share(progress, screen_tile * channels + c, screen_tiles * channels),
                err));
            SPIM_TRY(spim_picture_take_layers(each->picture, each->panel, c,
                                              &view->films[view->desc->channels[c].lead],
                                              caster->framebuffer, screen_tile, err));
        }
        if (!pixels.pixels) continue;
        SPIM_TRY(spim_composite(caster, view, screen_tile, err));
        SPIM_TRY(spim_framebuffer_download(caster->framebuffer, SPIM_BUFFER_PIXELS, 0, screen_tile,
                                           pixels.pixels, pixels.row_bytes, err));
    }
    return spim_progress_report(progress, 1, err);
}

/* The volume, and then the annotations as far as it lets them show. */
static spim_status paint_panel(spim_run *run, const spim_run_view *each, spim_bitmap pixels,
                               spim_error *err)
{
    SPIM_TRY(develop_tiles(run, each, pixels, err));
    return spim_annotations_draw(&each->picture->figure.annotations, each->view.desc,
                                 each->panel->samples, run->caster.params.flags & SPIM_RENDER_DRAFT,
                                 each->view.hiding.veil, pixels,
                                 progress_of(&run->caster.params, "annotating"), err);
}

static spim_status develop_panel(spim_run *run, const spim_run_view *each, spim_error *err)
{
    const spim_bitmap cell = spim_picture_cell(each->picture, each->panel);
    if (!each->panel->is_painted)
        return run->caster.params.layers ? develop_tiles(run, each, (spim_bitmap){0}, err)
                                         : SPIM_OK;
    if (each->panel->samples == 1) return paint_panel(run, each, cell, err);

    const spim_camera *camera = &each->view.desc->camera;
    spim_bitmap fine;
    SPIM_TRY(spim_bitmap_create(camera->width, camera->height, cell.bits, &fine, err));
    spim_status status = paint_panel(run, each, fine, err);
    if (!status)
        status =
            spim_bitmap_shrink_from(cell, fine, progress_of(&run->caster.params, "smoothing"), err);
    free(fine.pixels);
    return status;
}

/* Gets the framebuffer ready, finds what is hidden, and chooses the windows that need rays. */
static spim_status begin_view(spim_run *run, spim_run_view *each, spim_error *err)
{
    const spim_render_desc *desc = each->view.desc;
    spim_body last = desc->has_annotations && each->panel->is_painted ? SPIM_CLEAR : SPIM_SOLID;
    for (int c = 0; c < desc->channel_count; c++)
        if (spim_is_hidden(desc, c) && spim_body_of(desc, c) > last) last = spim_body_of(desc, c);
    SPIM_TRY(hide_from(run, &each->view, last, err));
    return spim_is_main(each) ? windows_from_films(run, each, err) : SPIM_OK;
}

static spim_status develop(spim_run *run, const spim_run_view *each, spim_error *err)
{
    if (spim_is_main(each)) {
        SPIM_TRY(
            spim_picture_settle(each->picture, &run->plan, &run->supply, run->caster.logger, err));
        if (run->only_settles) return SPIM_OK;
        SPIM_TRY(spim_picture_begin_frame(each->picture, &run->caster, &run->supply, err));
    }
    SPIM_TRY(develop_panel(run, each, err));
    SPIM_TRY(spim_stopwatch_stop(&run->caster.watch, run->caster.device, err));

    /* Views that shared passes share their time. */
    const double ms = run->caster.watch.ms / (double)(run->views + run->view_count - each);
    run->caster.watch.ms -= ms;
    spim_picture_add_cost(each->picture, ms);
    return SPIM_OK;
}

/* ---- 6. Deliver ---- */

static spim_status deliver(queue *self, size_t index, spim_error *err)
{
    const spim_task *task = self->task;
    spim_picture *picture = self->pictures[index];
    spim_frame *frame = NULL;
    spim_status status = task->take_settled
                             ? task->take_settled(task->user, index, picture->settled, err)
                             : spim_picture_finish(picture, &self->renderer->font,
                                                   &self->renderer->logger, &frame, err);
    spim_picture_destroy(picture);
    self->pictures[index] = NULL;
    return frame ? task->take_frame(task->user, index, frame, err) : status;
}

static void clear_view(spim_run_view *each)
{
    spim_films_clear(&each->own_films);
    spim_hiding_clear(&each->view.hiding);
}

void spim_run_clear(spim_run *run)
{
    spim_stopwatch_stop(&run->caster.watch, run->caster.device, NULL);
    for (int64_t i = 0; i < run->view_count; i++) clear_view(&run->views[i]);
    free(run->views);
    spim_supply_clear(&run->supply);
}

/* ---- All steps ---- */

static spim_status render_run(queue *self, spim_run *run, spim_error *err)
{
    SPIM_TRY(resolve(self, self->next.scene, err));
    SPIM_TRY(plan_run(self, run, err));
    SPIM_TRY(spim_run_prepare(run, err));
    SPIM_TRY(supply_voxels(run, err));
    SPIM_TRY(merge_films(run, err));
    for (int64_t i = 0; i < run->view_count; i++) {
        spim_run_view *each = &run->views[i];
        SPIM_TRY(begin_view(run, each, err));
        if (spim_is_main(each) &&
            !spim_codings_settle(&self->renderer->codings, &run->caster.params, each->picture,
                                 &run->supply, self->attempt)) {
            self->attempt++; /* the window calls for another offset, and so for a new run */
            drop_pictures(self);
            return SPIM_OK;
        }
        self->attempt = 0;
        SPIM_TRY(develop(run, each, err));
        clear_view(each);
        self->next = after(self, self->next);
        run->is_delivering = true;
        if (!self->next.panel) SPIM_TRY(deliver(self, self->next.scene - 1, err));
        run->is_delivering = false;
    }
    return SPIM_OK;
}

spim_status spim_task_run(spim_renderer *renderer, const spim_task *task, spim_error *err)
{
    queue self = {renderer, task, calloc(task->count + 1, sizeof(void *))};
    spim_status status = self.pictures ? SPIM_OK : spim_fail_memory(err, "the pictures");
    spim_retries retries = spim_retries_begin(renderer);
    const int flags = task->params.flags;
    if (flags & SPIM_RENDER_PROGRESSIVE) spim_brick_cache_give_way(&renderer->cache, INFINITY);
    while (!status && self.next.scene < task->count) {
        spim_run run = {renderer};
        spim_error problem;
        status = render_run(&self, &run, &problem);
        const bool may_shrink =
            !run.plan.terms.ranks && !run.supply.is_preview && !run.is_delivering;
        const uint64_t planned = may_shrink ? run.voxel_bytes + run.film_bytes : 0;
        spim_run_clear(&run);
        status = spim_retries_judge(&retries, renderer, status, &problem, planned, err);
    }
    /* The next draft is on its way. */
    spim_brick_cache_give_way(&renderer->cache, flags & SPIM_RENDER_DRAFT ? 0.1 : 0);
    if (self.pictures) drop_pictures(&self);
    free(self.pictures);
    return status;
}

static spim_status run_scenes(spim_renderer *renderer, spim_task task,
                              const spim_render_params *params, spim_error *err)
{
    SPIM_REQUIRE(renderer, err);
    SPIM_TRY(spim_render_params_read(&task.params, params, err));
    return spim_task_run(renderer, &task, err);
}

spim_status spim_render_settle(spim_renderer *renderer, const spim_scene *const *scenes,
                               size_t count, const spim_render_params *params, spim_settled_fn take,
                               void *user, spim_error *err)
{
    return run_scenes(renderer, (spim_task){scenes, count, .take_settled = take, .user = user},
                      params, err);
}

spim_status spim_render_many(spim_renderer *renderer, const spim_scene *const *scenes, size_t count,
                             const spim_render_params *params, spim_frame_fn take, void *user,
                             spim_error *err)
{
    SPIM_REQUIRE(take, err);
    if (count) SPIM_REQUIRE(scenes, err);
    return run_scenes(renderer, (spim_task){scenes, count, .take_frame = take, .user = user},
                      params, err);
}

static spim_status keep_frame(void *out, size_t index, spim_frame *frame, spim_error *err)
{
    (void)index, (void)err;
    *(spim_frame **)out = frame;
    return SPIM_OK;
}

spim_status spim_render(spim_renderer *renderer, const spim_scene *scene,
                        const spim_render_params *params, spim_frame **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    return spim_render_many(renderer, &scene, 1, params, keep_frame, out, err);
}
