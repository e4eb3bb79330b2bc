/* Answers requests: the page's files, its WebSocket, and frame.png. */
#ifndef VIEWER_SERVE_SERVER_H
#define VIEWER_SERVE_SERVER_H

#include <stdatomic.h>

#include "serve/gate.h"
#include "serve/seats.h"

typedef struct {
    gate gate;
    seats seats;
    spim_renderer *renderer;   /* of frame.png */
    pthread_mutex_t rendering; /* one at a time */
    atomic_int waiting;        /* for that lock */
    struct mg_context *http;
} server;

/* Returns the port, which is a free one for 0; or 0 if it cannot listen. */
int server_start(server *s, const char *address, int port);
void server_stop(server *s);

#endif
