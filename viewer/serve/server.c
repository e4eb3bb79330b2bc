#include "serve/server.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "session/clock.h"
#include "web/page.h"
#include "web/still.h"
#include "web/view.h"

enum { MOST_WAITING_FRAMES = 16, STACK_BYTES = 8 << 20 };

/* Seconds. A script's next frame finds the voxels loaded; later the tabs get their memory. And a
 * client that has only shut its sending side cannot be told from one that has left. */
static const double voxels_kept = 3, benefit_of_doubt = 3;

/* Each tab and each request holds a thread. A request that is not whole in time is dropped. */
#define THREADS "128"
#define REQUEST_MS "3000"

static const char usual_headers[] =
    "Connection: close\r\n"
    "Cache-Control: no-store\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'self'\r\n";

/* Returns the status. */
static int respond(struct mg_connection *request, int status, const char *headers, const char *type,
                   const char *body, size_t size)
{
    mg_printf(request, "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n%s%s\r\n",
              status, mg_get_response_code_text(request, status), type, size, usual_headers,
              headers);
    if (strcmp(mg_get_request_info(request)->request_method, "HEAD") != 0)
        mg_write(request, body, size);
    return status;
}

static int refuse(struct mg_connection *request, int status, const char *cause)
{
    const phrase line = phrase_of("spimray: %s\n", cause);
    return respond(request, status, "", "text/plain; charset=utf-8", line.text, strlen(line.text));
}

typedef struct {
    int socket;
    double since;
} asker;

static bool still_waits(void *user, const char *task, double fraction)
{
    (void)task;
    (void)fraction;
    const asker *client = user;
    return !cli_interrupted(NULL) && client->socket >= 0 &&
           (seconds_now() < client->since + benefit_of_doubt ||
            poll(&(struct pollfd){client->socket, POLLRDHUP}, 1, 0) <= 0);
}

static server *server_of(const struct mg_connection *request)
{
    return mg_get_request_info(request)->user_data;
}

/* civetweb's threads may have a stack of 100 kB, which a driver overruns. */
static bool run_on_large_stack(void *(*work)(void *request), struct mg_connection *request)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    const bool has_begun = !pthread_create(&thread, &attributes, work, request);
    pthread_attr_destroy(&attributes);
    if (has_begun) pthread_join(thread, NULL);
    return has_begun;
}

static void *send_frame(void *request)
{
    server *s = server_of(request);
    const char *view = mg_get_request_info(request)->query_string;
    spim_error err;
    spim_scene *scene;
    bytes png = {0};
    spim_status status = view_read(s->seats.scene, view ? view : "", &scene, &err);
    if (!status) {
        asker client = {incoming_socket(request), seconds_now()};
        pthread_mutex_lock(&s->rendering);
        status = still_render(s->renderer, scene, still_waits, &client, &png, &err);
        s->rendered = seconds_now();
        pthread_mutex_unlock(&s->rendering);
    }
    spim_scene_destroy(scene);
    if (status)
        refuse(request, status == SPIM_ERR_ARGUMENT ? 400 : 500, err.message);
    else
        respond(request, 200, "", "image/png", png.data, png.size);
    free(png.data);
    return NULL;
}

static int take_turn_for_frame(server *s, struct mg_connection *request)
{
    const bool is_sent =
        ++s->waiting <= MOST_WAITING_FRAMES && run_on_large_stack(send_frame, request);
    s->waiting--;
    return is_sent ? 200 : refuse(request, 429, "too many pictures are waiting; try again");
}

static int send_file(const server *s, struct mg_connection *request, const char *name)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    const char *text = page_text(name);
    for (size_t i = 0; text && i < sizeof types / sizeof *types; i++)
        if (strcmp(strrchr(name, '.'), types[i][0]) == 0)
            return respond(request, 200, i ? "" : gate_cookie(&s->gate, request).text, types[i][1],
                           text, strlen(text));
    return refuse(request, 404, "there is no such page");
}

/* Every request comes here first. Only a path's last part counts, so a proxy may keep its prefix.
 */
static int answer(struct mg_connection *request)
{
    server *s = server_of(request);
    const struct mg_request_info *info = mg_get_request_info(request);
    /* Or else civetweb would go on to read a body, however long that takes. */
    mg_disable_connection_keep_alive(request);
    const char *refusal = gate_refusal(&s->gate, request);
    if (refusal) return refuse(request, 403, refusal);
    if (strcmp(info->request_method, "GET") != 0 && strcmp(info->request_method, "HEAD") != 0)
        return refuse(request, 405, "only GET is answered");
    if (info->content_length > 0 || mg_get_header(request, "Transfer-Encoding"))
        return refuse(request, 413, "a request takes no body");
    const char *slash = info->local_uri ? strrchr(info->local_uri, '/') : NULL;
    const char *name = slash ? slash + 1 : "?";
    if (strcmp(name, "socket") == 0 && mg_get_header(request, "Upgrade")) return 0;
    if (strcmp(name, "frame.png") == 0) return take_turn_for_frame(s, request);
    return send_file(s, request, *name ? name : "index.html");
}

static void *take_seat(void *request)
{
    seats_serve(&server_of(request)->seats, request);
    return NULL;
}

static void converse(struct mg_connection *request, void *user)
{
    (void)user;
    run_on_large_stack(take_seat, request);
}

int server_start(server *s, const char *address, int port)
{
    const phrase place = phrase_of("%s:%d", address, port);
    /* clang-format off */
    const char *options[] = {
        "listening_ports", place.text,
        "num_threads", THREADS,
        "request_timeout_ms", REQUEST_MS,
        "max_request_size", "16384",
        "tcp_nodelay", "1",
        "access_control_allow_origin", "",
        NULL};
    /* clang-format on */
    s->http = mg_start(&(struct mg_callbacks){.begin_request = answer}, s, options);
    struct mg_server_port bound = {0};
    if (!s->http) return 0;
    mg_set_websocket_handler(s->http, "**/socket$", NULL, converse, NULL, NULL, NULL);
    mg_get_server_ports(s->http, 1, &bound);
    return bound.port;
}

void server_expire(server *s)
{
    seats_expire(&s->seats);
    if (pthread_mutex_trylock(&s->rendering)) return;
    if (s->rendered > 0 && seconds_now() > s->rendered + voxels_kept) {
        spim_renderer_reset(s->renderer);
        s->rendered = 0;
    }
    pthread_mutex_unlock(&s->rendering);
}

void server_stop(server *s)
{
    seats_close(&s->seats);
    if (s->http) mg_stop(s->http);
}
