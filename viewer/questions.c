/* Picks and histograms: asked of the worker when they are out of date, and kept for the panels. */
#include <stdlib.h>

#include "camera.h"
#include "channels.h"

void questions_point(app *a, int index, question_kind kind)
{
    const pane *p = &a->panes[index];
    question q = {.pane = index,
                  .place = {(ui_pointer().x - p->rect.x) / p->rect.width,
                            (ui_pointer().y - p->rect.y) / p->rect.height}};
    q.key = p->ticket + (uint64_t)llround(q.place[0] * 0x1p20) * 0x400001 +
            (uint64_t)llround(q.place[1] * 0x1p20);
    if (kind == ASK_POINTED) a->pointed.pane = index;
    if (kind == ASK_POINTED && q.key == a->pointed.key) return;
    if (kind == ASK_POINTED) a->pointed.key = q.key;
    int shown = spim_frame_describe(a->facts.frame)->channels;
    if (kind == ASK_POINTED && shown > 1 && shown <= MOST_PICKED) q.channels = shown;
    worker_ask(a->worker, kind, &q);
}

const histogram *questions_histogram(const app *a, int channel)
{
    const histogram *h = channel < a->histogram_count ? a->histograms[channel] : NULL;
    return h && h->bins && h->dataset == dataset_hash(spim_frame_scene(a->facts.frame)) ? h : NULL;
}

static void keep_histogram(app *a, const histogram *h)
{
    while (a->histogram_count <= h->channel) {
        a->histograms =
            must(reallocarray(a->histograms, (size_t)a->histogram_count + 1, sizeof(void *)));
        a->histograms[a->histogram_count++] = NULL;
    }
    if (!a->histograms[h->channel]) a->histograms[h->channel] = must(malloc(sizeof *h));
    *a->histograms[h->channel] = *h;
    a->counting = false;
}

/* One at a time, and only once the picture stands. */
static void ask_for_histogram(app *a)
{
    if (a->counting || a->panels_hidden || a->tab != TAB_DISPLAY || !panes_show_document(a)) return;
    const spim_scene *scene = spim_frame_scene(a->facts.frame);
    for (int place = 0, channel; (channel = channel_at(a, place)) >= 0; place++) {
        const spim_frame_channel_info *about = facts_channel(&a->facts, channel);
        const histogram *h = channel < a->histogram_count ? a->histograms[channel] : NULL;
        bool is_final = a->panes[PANE_3D].shown.final && !a->stopped;
        uint64_t key = voxels_hash(scene) + 2 * (uint64_t)a->reloads + is_final;
        if (about->is_labels || (h && (h->key == key || (h->key == key + 1)))) continue;
        worker_ask(
            a->worker, ASK_HISTOGRAM,
            &(question){
                .channel = *about,
                .histogram = {.channel = channel, .key = key, .dataset = dataset_hash(scene)}});
        a->counting = true;
        return;
    }
}

void questions_exchange(app *a)
{
    question q;
    if (worker_take_answer(a->worker, ASK_POINTED, &q)) {
        a->pointed.pick = q.pick;
        memcpy(a->pointed.each, q.each, sizeof q.each);
    }
    if (worker_take_answer(a->worker, ASK_HISTOGRAM, &q)) keep_histogram(a, &q.histogram);
    if (worker_take_answer(a->worker, ASK_CENTER, &q) && q.pick.found && app_knows_data(a)) {
        camera_center_on(a, vec_of(q.pick.point));
        slice_move_cursor(a, vec_of(q.pick.point));
    }
    ask_for_histogram(a);
}

void questions_clear(app *a)
{
    while (a->histogram_count) free(a->histograms[--a->histogram_count]);
    free(a->histograms);
}
