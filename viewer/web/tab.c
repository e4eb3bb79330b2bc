#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "web/inside.h"
#include "web/view.h"

static void ring(void *user)
{
    const tab *t = user;
    eventfd_write(t->bell, 1);
}

static void await_bell(const tab *t, double until)
{
    const double ms = fmax(ceil(1e3 * (until - seconds_now())), 0);
    eventfd_t rings;
    if (poll(&(struct pollfd){t->bell, POLLIN}, 1, isinf(ms) ? -1 : (int)ms) > 0)
        eventfd_read(t->bell, &rings);
}

/* The address holds a page's work. So the document joins after the session's start, with no
 * sitting, and nothing of it is kept on disk. */
spim_status tab_create(spim_context *ctx, const spim_scene *scene, tab **out, spim_error *err)
{
    *out = NULL;
    const int bell = eventfd(0, EFD_CLOEXEC);
    if (bell < 0) return view_refuse(err, "cannot open a tab: %s", strerror(errno));
    tab *t = must(malloc(sizeof *t));
    *t = (tab){bell, PTHREAD_MUTEX_INITIALIZER, .start = scene_copy(scene),
               .told = must(json_object())};
    spim_scene *empty;
    spim_scene_create(&empty, NULL);
    if (session_create(ctx, document_of(must(empty)), ring, t, &t->session, err)) {
        tab_destroy(t);
        return err->status;
    }
    session *s = t->session;
    document_clear(&s->doc);
    s->doc = document_of(scene_copy(scene));
    document_assign(&s->good, &s->doc);
    history_clear(&s->history);
    s->wants_histograms = true;
    *out = t;
    return SPIM_OK;
}

void tab_end(tab *t)
{
    pthread_mutex_lock(&t->lock);
    t->has_ended = true;
    pthread_mutex_unlock(&t->lock);
    ring(t);
}

void tab_destroy(tab *t)
{
    if (!t) return;
    session_destroy(t->session);
    spim_scene_destroy(t->start);
    json_decref(t->told);
    json_decref(t->command);
    free(t->saved.data);
    free(t->report.data);
    close(t->bell);
    pthread_mutex_destroy(&t->lock);
    free(t);
}

void tab_listen(tab *t, spim_log_level level, const char *text)
{
    if (worker_is_calling(t->session->worker)) messages_listen(&t->session->messages, level, text);
}

spim_status tab_scene(tab *t, spim_scene **out, spim_error *err)
{
    (void)err;
    pthread_mutex_lock(&t->lock);
    *out = session_knows_data(t->session) ? output_scene(t->session, 1)
                                          : scene_copy(t->session->doc.scene);
    pthread_mutex_unlock(&t->lock);
    return SPIM_OK;
}

bool tab_hear(tab *t, const char *order, size_t length)
{
    const double now = seconds_now();
    json_t *parsed = length <= MOST_ORDER_BYTES ? json_loadb(order, length, 0, NULL) : NULL;
    const char *name;
    json_int_t number = 0;
    bool is_order = parsed && !json_unpack(parsed, "{ss s?I}", "do", &name, "n", &number);
    pthread_mutex_lock(&t->lock);
    if (is_order && strcmp(name, "got") == 0) {
        pacing_note_receipt(&t->pacing, number, now);
    } else if (is_order) {
        is_order = orders_obey(t, parsed);
        t->heard = number;
    }
    pthread_mutex_unlock(&t->lock);
    json_decref(parsed);
    ring(t);
    return is_order;
}

static json_t *take_news(tab *t)
{
    json_t *state = state_of(t), *news = must(json_object()), *value;
    const char *name;
    json_object_foreach (state, name, value)
        if (!json_equal(value, json_object_get(t->told, name))) json_object_set(news, name, value);
    json_decref(t->told);
    t->told = state;
    if (t->command) json_object_set_new(news, "command", t->command);
    t->command = NULL;
    return news;
}

/* Takes over both. */
static void write_report(tab *t, json_t *news, json_t *list, bytes payload)
{
    json_t *head = must(
        json_pack("{sI so so}", "n", (json_int_t)t->pacing.sent, "state", news, "parts", list));
    FILE *stream = must(open_memstream(&t->report.data, &t->report.size));
    json_dumpf(head, stream, JSON_COMPACT | JSON_REAL_PRECISION(10));
    (void)fputc('\n', stream);
    (void)fwrite(payload.data, 1, payload.size, stream);
    (void)fclose(stream);
    json_decref(head);
    pacing_note_report(&t->pacing, t->report.size, seconds_now());
}

/* The worker gets its next request before the last picture is encoded and sent, so the two overlap.
 * Returns when the next round is due. */
static double run_round(tab *t)
{
    session *s = t->session;
    session_receive(s);
    session_send(s);
    bytes payload = {0};
    parts p = {must(json_array()), must(open_memstream(&payload.data, &payload.size))};
    const double due = parts_add_pictures(&p, &t->supply, s, pacing_rate(&t->pacing));
    if (t->saved.data) {
        const phrase name = phrase_of("%s.png", session_stem(s).text);
        parts_add(&p, must(json_pack("{so}", "name", state_text(name.text))), "image/png",
                  t->saved.data, t->saved.size);
        free(t->saved.data);
        t->saved = (bytes){0};
    }
    (void)fclose(p.stream);
    json_t *news = take_news(t);
    if (json_object_size(news) || payload.size)
        write_report(t, json_incref(news), json_incref(p.list), payload);
    json_decref(news);
    json_decref(p.list);
    free(payload.data);
    return fmin(due, session_rest(s));
}

/* The first report is tiny, so its receipt tells the link's delay. The second has the tables. */
static void greet(tab *t)
{
    json_t *news = must(json_object());
    if (t->pacing.round_trip > 0) {
        json_object_set_new(news, "tables", state_tables());
        t->told = must(json_object());
    }
    write_report(t, news, must(json_array()), (bytes){""});
}

/* There is no round while the link is busy. So nothing is rendered that could not be sent, and
 * playback drops no time point. */
const char *tab_report(tab *t, size_t *length)
{
    pthread_mutex_lock(&t->lock);
    free(t->report.data);
    t->report = (bytes){0};
    while (!t->has_ended && !t->report.data) {
        const double now = seconds_now();
        const bool may_send = t->has_page && (t->told || t->pacing.received == t->pacing.sent);
        double due = may_send ? pacing_next(&t->pacing, now) : INFINITY;
        if (due <= now && t->told)
            due = run_round(t);
        else if (due <= now)
            greet(t);
        if (t->report.data) break;
        pthread_mutex_unlock(&t->lock);
        await_bell(t, due);
        pthread_mutex_lock(&t->lock);
    }
    const bytes report = t->report;
    pthread_mutex_unlock(&t->lock);
    *length = report.size;
    return report.data;
}
