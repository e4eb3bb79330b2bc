#include "serve/incoming.h"

#include <arpa/inet.h>
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <unistd.h>

#include "session/clock.h"

/* Seconds. A browser answers a ping even for a page that sleeps. */
static const double between_pings = 5, for_a_frame = 5;

enum { MOST_PINGS = 6, LAST_FRAME = 0x80, MASKED = 0x80, CONTROL = 0x08, MOST_CONTROL_BYTES = 125 };

/* civetweb tells a connection's two ends, but not its socket. */
int incoming_socket(const struct mg_connection *connection)
{
    const struct mg_request_info *request = mg_get_request_info(connection);
    for (int file = 0, most = (int)sysconf(_SC_OPEN_MAX); file < most; file++) {
        struct sockaddr_in far = {0}, near = {0};
        if (!getpeername(file, (struct sockaddr *)&far, &(socklen_t){sizeof far}) &&
            !getsockname(file, (struct sockaddr *)&near, &(socklen_t){sizeof near}) &&
            far.sin_family == AF_INET && far.sin_addr.s_addr == inet_addr(request->remote_addr) &&
            ntohs(far.sin_port) == request->remote_port &&
            ntohs(near.sin_port) == request->server_port)
            return file;
    }
    return -1;
}

void incoming_start(incoming *in, struct mg_connection *connection)
{
    *in = (incoming){connection, incoming_socket(connection)};
}

static bool is_readable(const incoming *in, double until)
{
    int ready;
    do
        ready = poll(&(struct pollfd){in->socket, POLLIN}, 1,
                     (int)fmax(1e3 * (until - seconds_now()), 0));
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

static bool read_bytes(const incoming *in, void *room, size_t count, double until)
{
    for (size_t had = 0; had < count;) {
        const ssize_t got =
            is_readable(in, until) ? read(in->socket, (char *)room + had, count - had) : 0;
        if (got <= 0) return false;
        had += (size_t)got;
    }
    return true;
}

/* RFC 6455, section 5.2. Returns the frame's first byte, or -1. A control frame's data goes into
 * `control`, and any other's onto the message. */
static int read_frame(incoming *in, char *control, size_t *length)
{
    const double until = seconds_now() + for_a_frame;
    unsigned char head[2], mask[4];
    uint16_t longer = 0;
    if (!read_bytes(in, head, 2, until)) return -1;
    *length = head[1] & (MASKED - 1u);
    in->has_left = !(head[1] & MASKED) || *length == 127;
    if (in->has_left || (*length == 126 && !read_bytes(in, &longer, 2, until))) return -1;
    if (*length == 126) *length = ntohs(longer);
    char *room = head[0] & CONTROL ? control : in->text + in->length;
    in->has_left =
        *length > (head[0] & CONTROL ? MOST_CONTROL_BYTES : sizeof in->text - in->length);
    if (in->has_left || !read_bytes(in, mask, 4, until) || !read_bytes(in, room, *length, until))
        return -1;
    for (size_t i = 0; i < *length; i++) room[i] = (char)(room[i] ^ mask[i % 4]);
    return head[0];
}

bool incoming_next(incoming *in)
{
    in->length = 0;
    for (int pings = 0; in->socket >= 0 && pings <= MOST_PINGS;) {
        if (!is_readable(in, seconds_now() + between_pings)) {
            mg_websocket_write(in->connection, MG_WEBSOCKET_OPCODE_PING, "", 0);
            pings++;
            continue;
        }
        char control[MOST_CONTROL_BYTES];
        size_t length;
        const int first = read_frame(in, control, &length), opcode = first & 0x0F;
        if (first < 0) return false;
        pings = 0;
        in->has_left = opcode == MG_WEBSOCKET_OPCODE_CONNECTION_CLOSE;
        if (in->has_left) return false;
        if (opcode == MG_WEBSOCKET_OPCODE_PING)
            mg_websocket_write(in->connection, MG_WEBSOCKET_OPCODE_PONG, control, length);
        if (first & CONTROL) continue;
        in->length += length;
        if (first & LAST_FRAME) return true;
    }
    return false;
}
