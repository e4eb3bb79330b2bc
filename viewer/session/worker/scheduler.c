#include "session/worker/scheduler.h"

#include "session/hashes.h"
#include "session/options.h"

static const double draft_share = 0.8; /* of its time; the front end needs the rest to show it */
static const double least_side = 48, unseen_brightness = 0.01;

/* Each pane is the renderer's viewport of that number. Only viewport 0 decides what is loaded. */
enum { VIEWPORT_ASIDE = PANE_COUNT };

void scheduler_forget(scheduler *s)
{
    memset(s->cast, 0, sizeof s->cast);
    s->voxels = 0;
}

void scheduler_reset(scheduler *s)
{
    spim_renderer_reset(s->renderer);
    scheduler_forget(s);
}

change scheduler_change(const scheduler *s, const spim_scene *scene)
{
    if (s->cast[CHANGE_COLORS] == hash_up_to(scene, STAGE_WINDOW)) return CHANGE_COLORS;
    return s->cast[CHANGE_WINDOW] == hash_up_to(scene, STAGE_RAYS) ? CHANGE_WINDOW : CHANGE_RAYS;
}

bool scheduler_wants_draft(const scheduler *s, const spim_scene *scene, double seconds)
{
    change kind = scheduler_change(s, scene);
    return kind != CHANGE_COLORS && s->seconds[kind] > seconds;
}

static spim_render_params params_for(scheduler *s, int pane)
{
    s->casting_since = 0;
    int flags = SPIM_RENDER_PROGRESSIVE | (s->stops_loading ? SPIM_RENDER_STOP_LOADING : 0);
    return *SPIM_RENDER_PARAMS(.progress = s->progress, .progress_user = s->progress_user,
                               .viewport = pane, .flags = flags);
}

/* Sets *seconds to the time after loading. */
static picture render(scheduler *s, const spim_scene *scene, spim_render_params params,
                      double *seconds)
{
    picture p = {.draft = params.flags & SPIM_RENDER_DRAFT};
    spim_render(s->renderer, scene, &params, &p.frame, &p.error);
    p.final = !p.frame || (!p.draft && spim_frame_describe(p.frame)->loaded >= 1);
    *seconds = s->casting_since > 0 ? seconds_now() - s->casting_since : 0;
    p.ms = 1e3 * *seconds;
    return p;
}

/* An automatic window starts within the camera's noise, where no ray can skip. A low end that
 * is higher by what the eye misses lets a draft pass over that. */
static void lift_windows(spim_scene *scene)
{
    enum { MOST = 64 };
    double ends[MOST][2], gammas[MOST], gamma = INFINITY;
    int count = option_numbers(scene, "window", (double *)ends, 2 * MOST) / 2;
    int gamma_count = option_numbers(scene, "gamma", gammas, MOST);
    if (!count || count > MOST || gamma_count > MOST) return;
    for (int i = 0; spim_scene_word(scene, "mode", i); i++)
        if (!spim_mode_has(spim_scene_word(scene, "mode", i), SPIM_TRAIT_SKIPS_BLACK)) return;
    for (int i = 0; i < gamma_count; i++) gamma = fmin(gamma, gammas[i]);
    for (int i = 0; i < count; i++)
        ends[i][0] += pow(unseen_brightness, 1 / fmin(gamma, 1)) * (ends[i][1] - ends[i][0]);
    spim_scene_set_numbers(scene, "window", (double *)ends, 2 * (size_t)count, NULL);
}

picture scheduler_draft(scheduler *s, const spim_scene *scene, double seconds)
{
    double size[2], small[2], aim = draft_share * seconds, taken;
    option_numbers(scene, "size", size, 2);
    s->draft_scale =
        fmin(fmax(s->draft_scale * sqrt(aim / s->draft_seconds), least_side / size[1]), 1);
    s->draft_seconds = aim;
    for (int i = 0; i < 2; i++) small[i] = ceil(size[i] * s->draft_scale);
    spim_scene *draft = scene_copy(scene);
    spim_scene_set_numbers(draft, "size", small, 2, NULL);
    option_scale(draft, "pixel-size", size[1] / small[1]);
    lift_windows(draft);
    option_scale(draft, "font-size", small[1] / size[1]);
    spim_render_params params = params_for(s, PANE_3D);
    params.flags |= SPIM_RENDER_DRAFT;
    /* Once the voxels are chosen, a draft leaves the full picture's rays alone. */
    if (s->voxels == hash_up_to(scene, STAGE_VOXELS)) params.viewport = VIEWPORT_ASIDE;
    picture p = render(s, draft, params, &taken);
    spim_scene_destroy(draft);

    if (params.viewport == PANE_3D) scheduler_forget(s);
    s->voxels = p.frame ? hash_up_to(scene, STAGE_VOXELS) : 0;
    /* A size that stays put spares the eye a shimmer. */
    if (p.frame && (taken > 1.25 * aim || taken < 0.7 * aim))
        s->draft_scale *= fmin(fmax(sqrt(aim / taken), 0.6), 1.25);
    return p;
}

picture scheduler_render(scheduler *s, int pane, const spim_scene *scene)
{
    double seconds;
    change kind = scheduler_change(s, scene);
    picture p = render(s, scene, params_for(s, pane), &seconds);
    if (pane != PANE_3D) return p;
    s->voxels = p.frame ? hash_up_to(scene, STAGE_VOXELS) : 0;
    bool has_cast = p.frame && spim_frame_describe(p.frame)->kernel_ms > 0;
    if (!p.frame)
        s->seconds[kind] = fmax(s->seconds[kind], seconds);
    else if (has_cast || kind != CHANGE_RAYS)
        s->seconds[kind] = seconds;
    if (has_cast) {
        s->seconds[CHANGE_RAYS] = seconds;
        s->seconds[CHANGE_WINDOW] *= kind == CHANGE_WINDOW;
        s->draft_scale = 1;
        s->draft_seconds = seconds;
    }
    s->cast[CHANGE_COLORS] = p.frame ? hash_up_to(scene, STAGE_WINDOW) : 0;
    s->cast[CHANGE_WINDOW] = p.frame ? hash_up_to(scene, STAGE_RAYS) : 0;
    return p;
}

spim_status scheduler_pick(scheduler *s, int pane, const spim_scene *scene, pane_place place,
                           spim_pick *pick)
{
    double size[2];
    option_numbers(scene, "size", size, 2);
    spim_render_params params = params_for(s, pane);
    *pick = (spim_pick){.struct_size = sizeof *pick};
    return spim_renderer_pick(s->renderer, scene, &params, (int)floor(place.across * size[0]),
                              (int)floor(place.down * size[1]), pick, NULL);
}

/* A pick takes the channel that is brightest in its window. So each in turn gets the only window
 * that lies below its values, in a slice of one pixel. */
spim_status scheduler_pick_all(scheduler *s, const spim_scene *scene, const double point[3],
                               int count, spim_pick *picks)
{
    spim_scene *dot = scene_copy(scene);
    scene_clear_view(dot);
    spim_scene_set(dot, "mode", "slice", NULL);
    spim_scene_set(dot, "size", "1x1", NULL);
    spim_scene_set_numbers(dot, "center", point, 3, NULL);
    spim_status status = SPIM_OK;
    for (int place = 0; place < count && !status; place++) {
        double windows[MOST_PICKED][2];
        for (int i = 0; i < count; i++) {
            windows[i][0] = i == place ? -2e30 : 1e30;
            windows[i][1] = windows[i][0] + 1e30;
        }
        spim_scene_set_numbers(dot, "window", (double *)windows, 2 * (size_t)count, NULL);
        status = scheduler_pick(s, VIEWPORT_ASIDE, dot, (pane_place){0}, &picks[place]);
    }
    spim_scene_destroy(dot);
    return status;
}

spim_status scheduler_count(scheduler *s, const spim_scene *scene,
                            const spim_frame_channel_info *channel, histogram *h)
{
    h->low = channel->range[0];
    h->high = channel->range[1];
    h->bins = MOST_BINS;
    /* Each bin holds as many whole numbers, or the plot would have teeth. */
    if (channel->dtype != SPIM_DTYPE_FLOAT32 && channel->dtype != SPIM_DTYPE_FLOAT64 &&
        isfinite(h->high - h->low)) {
        double values = h->high - h->low + 1, width = ceil(values / MOST_BINS);
        h->bins = (int)ceil(values / width);
        h->high = h->low + h->bins * width;
    }
    s->casting_since = 0;
    return spim_renderer_histogram(
        s->renderer, scene,
        SPIM_HISTOGRAM_PARAMS(.progress = s->progress, .progress_user = s->progress_user,
                              .channel = h->channel, .low = h->low, .high = h->high),
        h->counts, (size_t)h->bins, NULL);
}
