/* Picks and histograms: asked of the worker when they are out of date, and kept for the panels. */
#include <stdlib.h>

#include "session/camera.h"
#include "session/channels.h"

void questions_point(session *s, int index, pane_place place, question_kind kind)
{
    question q = {.pane = index, .place = place};
    q.key = s->panes[index].key + (uint64_t)llround(place.across * 0x1p20) * 0x400001 +
            (uint64_t)llround(place.down * 0x1p20);
    if (kind == ASK_POINTED) s->pointed.pane = index;
    if (kind == ASK_POINTED && q.key == s->pointed.key) return;
    if (kind == ASK_POINTED) s->pointed.key = q.key;
    int shown = spim_frame_describe(s->facts.frame)->channels;
    if (kind == ASK_POINTED && shown > 1 && shown <= MOST_PICKED) q.channels = shown;
    worker_ask(s->worker, kind, &q);
}

const histogram *questions_histogram(const session *s, int channel)
{
    const histogram *h = channel < s->histogram_count ? s->histograms[channel] : NULL;
    return h && h->bins && h->dataset == hash_up_to(spim_frame_scene(s->facts.frame), STAGE_DATASET)
               ? h
               : NULL;
}

static void keep_histogram(session *s, const histogram *h)
{
    while (s->histogram_count <= h->channel) {
        s->histograms =
            must(reallocarray(s->histograms, (size_t)s->histogram_count + 1, sizeof(void *)));
        s->histograms[s->histogram_count++] = NULL;
    }
    if (!s->histograms[h->channel]) s->histograms[h->channel] = must(malloc(sizeof *h));
    *s->histograms[h->channel] = *h;
    s->counting = false;
}

/* One at a time, and only once the picture stands. */
static void ask_for_histogram(session *s)
{
    if (s->counting || !s->wants_histograms || !panes_show_document(s) || panes_await_filters(s))
        return;
    const spim_scene *scene = spim_frame_scene(s->facts.frame);
    for (int place = 0, channel; (channel = channel_at(s, place)) >= 0; place++) {
        const spim_frame_channel_info *about = facts_channel(&s->facts, channel);
        const histogram *h = channel < s->histogram_count ? s->histograms[channel] : NULL;
        bool is_final = s->panes[PANE_3D].shown.final && !s->stopped;
        uint64_t key = hash_up_to(scene, STAGE_VOXELS) + 2 * (uint64_t)s->reloads + is_final;
        if (about->is_labels || (h && (h->key == key || (h->key == key + 1)))) continue;
        worker_ask(s->worker, ASK_HISTOGRAM,
                   &(question){.channel = *about,
                               .histogram = {.channel = channel,
                                             .key = key,
                                             .dataset = hash_up_to(scene, STAGE_DATASET)}});
        s->counting = true;
        return;
    }
}

void questions_exchange(session *s)
{
    question q;
    if (worker_take_answer(s->worker, ASK_POINTED, &q)) {
        s->pointed.pick = q.pick;
        memcpy(s->pointed.each, q.each, sizeof q.each);
    }
    if (worker_take_answer(s->worker, ASK_HISTOGRAM, &q)) keep_histogram(s, &q.histogram);
    if (worker_take_answer(s->worker, ASK_CENTER, &q) && q.pick.found && session_knows_data(s)) {
        camera_center_on(s, point_of(q.pick.point));
        slice_move_cursor(s, point_of(q.pick.point));
    }
    ask_for_histogram(s);
}
