#include "serve/seats.h"

#include <math.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "session/clock.h"
#include "session/must.h"

static const double seconds_kept = 600;

/* Why a WebSocket is closed. The page shows the text that comes with the last of these. */
enum { CLOSE_NORMAL = 1000, CLOSE_REFUSED = 4000 };

struct seat {
    char name[MOST_NAME_BYTES];
    tab *tab;
    pthread_t reporter;
    pthread_mutex_t writing;
    incoming *link; /* NULL while it waits; it changes under both locks */
    double left;    /* when that was lost */
};

static void *send_reports(void *user)
{
    seat *s = user;
    size_t length;
    for (const char *report; (report = tab_report(s->tab, &length));) {
        pthread_mutex_lock(&s->writing);
        if (s->link && mg_websocket_write(s->link->connection, MG_WEBSOCKET_OPCODE_BINARY, report,
                                          length) < (int)length)
            shutdown(s->link->socket, SHUT_RDWR);
        pthread_mutex_unlock(&s->writing);
    }
    return NULL;
}

static seat *seat_create(const seats *all, const char *name)
{
    seat *s = must(malloc(sizeof *s));
    *s = (seat){.writing = PTHREAD_MUTEX_INITIALIZER};
    (void)snprintf(s->name, sizeof s->name, "%s", name);
    spim_error err;
    if (!tab_create(all->ctx, all->scene, &s->tab, &err) &&
        !pthread_create(&s->reporter, NULL, send_reports, s))
        return s;
    tab_destroy(s->tab);
    free(s);
    return NULL;
}

/* It waits for the tab's worker, which may be in seats_listen; so the caller holds no lock. */
static void seat_destroy(seat *s)
{
    if (!s) return;
    tab_end(s->tab);
    pthread_join(s->reporter, NULL);
    tab_destroy(s->tab);
    free(s);
}

static void set_link(seat *s, incoming *link)
{
    pthread_mutex_lock(&s->writing);
    s->link = link;
    s->left = seconds_now();
    pthread_mutex_unlock(&s->writing);
}

/* The page's own, or else an empty one, or else the one that has waited longest. -1 if all are
 * used. */
static int choose_place(const seats *all, const char *name)
{
    int best = -1;
    double best_left = INFINITY;
    for (int i = 0; i < MOST_TABS; i++) {
        const seat *s = all->list[i];
        if (s && *name && strcmp(s->name, name) == 0) return i;
        const double left = !s ? -INFINITY : s->link ? INFINITY : s->left;
        if (left < best_left) best = i;
        best_left = fmin(left, best_left);
    }
    return best;
}

/* A page may be back before its old link is known to be dead. That is ended first. */
static seat *take_seat(seats *all, const char *name, incoming *link)
{
    pthread_mutex_lock(&all->lock);
    int place;
    while ((place = choose_place(all, name)) >= 0 && all->list[place] && all->list[place]->link) {
        shutdown(all->list[place]->link->socket, SHUT_RDWR);
        pthread_mutex_unlock(&all->lock);
        usleep(10000);
        pthread_mutex_lock(&all->lock);
    }
    seat *taken = NULL, *ousted = NULL;
    if (place >= 0 && !all->is_closing) {
        taken = all->list[place];
        if (!taken || !*name || strcmp(taken->name, name) != 0) {
            ousted = taken;
            taken = all->list[place] = seat_create(all, name);
        }
    }
    if (taken) set_link(taken, link);
    pthread_mutex_unlock(&all->lock);
    seat_destroy(ousted);
    return taken;
}

static void say_goodbye(incoming *link, int code, const char *cause)
{
    char data[125] = {(char)(code >> 8), (char)code};
    (void)snprintf(data + 2, sizeof data - 2, "%s", cause);
    mg_websocket_write(link->connection, MG_WEBSOCKET_OPCODE_CONNECTION_CLOSE, data,
                       2 + strlen(data + 2));
}

/* Those without a link since before `time`. */
static void free_seats(seats *all, double time)
{
    for (int i = 0; i < MOST_TABS; i++) {
        pthread_mutex_lock(&all->lock);
        seat *s = all->list[i];
        const bool goes = s && !s->link && (s->left < time || all->is_closing);
        if (goes) all->list[i] = NULL;
        pthread_mutex_unlock(&all->lock);
        if (goes) seat_destroy(s);
    }
}

void seats_serve(seats *all, struct mg_connection *connection)
{
    const char *query = mg_get_request_info(connection)->query_string;
    char name[MOST_NAME_BYTES] = "";
    if (!query || mg_get_var(query, strlen(query), "tab", name, sizeof name) < 0) *name = '\0';
    incoming *link = must(malloc(sizeof *link));
    incoming_start(link, connection);
    seat *s = take_seat(all, name, link);
    if (!s) say_goodbye(link, CLOSE_REFUSED, "The server has no room for another tab; close one");
    while (s && !link->has_left && incoming_next(link))
        link->has_left = !tab_hear(s->tab, link->text, link->length);
    if (s && link->has_left) say_goodbye(link, CLOSE_NORMAL, "");
    shutdown(link->socket, SHUT_RDWR);
    if (s) {
        pthread_mutex_lock(&all->lock);
        set_link(s, NULL);
        if (link->has_left) s->left = -INFINITY;
        pthread_mutex_unlock(&all->lock);
    }
    free(link);
    seats_expire(all);
}

void seats_expire(seats *all)
{
    free_seats(all, seconds_now() - seconds_kept);
}

void seats_close(seats *all)
{
    pthread_mutex_lock(&all->lock);
    all->is_closing = true;
    for (int i = 0; i < MOST_TABS; i++)
        if (all->list[i] && all->list[i]->link) shutdown(all->list[i]->link->socket, SHUT_RDWR);
    pthread_mutex_unlock(&all->lock);
    seats_expire(all);
}

void seats_listen(void *user, spim_log_level level, const char *text)
{
    seats *all = user;
    pthread_mutex_lock(&all->lock);
    for (int i = 0; i < MOST_TABS; i++)
        if (all->list[i]) tab_listen(all->list[i]->tab, level, text);
    pthread_mutex_unlock(&all->lock);
}
