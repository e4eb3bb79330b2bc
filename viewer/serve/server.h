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
    double rendered;           /* when it last did, under that lock; 0 if it holds nothing */
    atomic_int waiting;        /* for that lock */
    struct mg_context *http;
} server;

/* Returns the port, which is a free one for 0; or 0 if it cannot listen. */
int server_start(server *s, const char *address, int port);
/* Frees what has not been used for a while. */
void server_expire(server *s);
void server_stop(server *s);

#endif
