/* Who may come in, by Jupyter's rules. */
#ifndef VIEWER_SERVE_GATE_H
#define VIEWER_SERVE_GATE_H

#include <civetweb.h>

#include "cli.h"
#include "session/phrase.h"

enum { TOKEN_BYTES = 24 };

typedef struct {
    char token[2 * TOKEN_BYTES + 1];
    const cli_arguments *arguments; /* for --host and --allow-host */
    char machine[256];              /* its name */
    bool is_public;                 /* it listens beyond loopback */
} gate;

spim_status gate_create(gate *g, const cli_arguments *arguments, bool is_public, spim_error *err);
/* Why a request is refused; NULL if it is not. */
const char *gate_refusal(const gate *g, const struct mg_connection *request);
/* The header line that spares a browser the token from now on. */
phrase gate_cookie(const gate *g, const struct mg_connection *request);

#endif
