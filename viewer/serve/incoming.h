/* The messages that come in on a WebSocket. civetweb would allocate 2 GB for one if its header said
 * so, and wait for its last byte for ever; so they are read here, from the same socket. */
#ifndef VIEWER_SERVE_INCOMING_H
#define VIEWER_SERVE_INCOMING_H

#include <civetweb.h>

#include "web/tab.h"

typedef struct {
    struct mg_connection *connection;
    int socket;
    bool has_left; /* the page said so, or broke the rules; otherwise the link broke */
    size_t length;
    char text[MOST_ORDER_BYTES];
} incoming;

/* -1 if its far end is gone. */
int incoming_socket(const struct mg_connection *connection);
/* For a connection whose handshake has just ended. */
void incoming_start(incoming *in, struct mg_connection *connection);
/* Waits for a whole message. False if there will be none. */
bool incoming_next(incoming *in);

#endif
