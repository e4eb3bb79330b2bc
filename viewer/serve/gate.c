#include "serve/gate.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "session/options.h"

enum { COOKIE_SECONDS = 30 * 24 * 3600 };

spim_status gate_create(gate *g, const cli_arguments *arguments, bool is_public, spim_error *err)
{
    *g = (gate){.arguments = arguments, .is_public = is_public};
    unsigned char secret[TOKEN_BYTES];
    if (getentropy(secret, sizeof secret) || gethostname(g->machine, sizeof g->machine - 1))
        return cli_fail(err, SPIM_ERR_IO, "cannot make the address: %s", strerror(errno));
    for (size_t i = 0; i < sizeof secret; i++)
        (void)snprintf(g->token + 2 * i, 3, "%02x", secret[i]);
    return SPIM_OK;
}

/* Where ":port" begins in "name:port", or else the end. */
static const char *port_in(const char *host)
{
    const char *colon = strrchr(host, ':');
    return colon && !colon[1 + strspn(colon + 1, "0123456789")] ? colon : strchr(host, '\0');
}

static phrase name_in(const char *host)
{
    return phrase_of("%.*s", (int)(port_in(host) - host), host);
}

static bool is_given(const gate *g, const char *flag, const char *host)
{
    for (int i = 0; i < g->arguments->setting_count; i++) {
        const cli_setting setting = g->arguments->settings[i];
        if (strcmp(setting.name, flag) == 0 &&
            (!strcasecmp(setting.value, host) || !strcasecmp(setting.value, name_in(host).text)))
            return true;
    }
    return false;
}

/* On any port, as a tunnel needs. Only a name can be made to point here by a stranger. */
static bool is_own_host(const gate *g, const char *host)
{
    const phrase name = name_in(host);
    unsigned char address[4];
    if (inet_pton(AF_INET, name.text, address) == 1 && (address[0] == 127 || g->is_public))
        return true;
    return !strcasecmp(name.text, "localhost") || !strcmp(name.text, "[::1]") ||
           (g->is_public && !strcasecmp(name.text, g->machine)) || is_given(g, "host", host) ||
           is_given(g, "allow-host", host);
}

static bool is_own_origin(const gate *g, const char *origin, const char *host)
{
    const size_t scheme = !strncmp(origin, "http://", 7)    ? 7
                          : !strncmp(origin, "https://", 8) ? 8
                                                            : 0;
    return scheme &&
           (!strcasecmp(origin + scheme, host) || is_given(g, "allow-host", origin + scheme));
}

/* It takes as long however many letters are right. */
static bool is_token(const gate *g, const char *text)
{
    if (strlen(text) != sizeof g->token - 1) return false;
    int difference = 0;
    for (size_t i = 0; i < sizeof g->token; i++) difference |= text[i] ^ g->token[i];
    return !difference;
}

/* A browser shares its cookies among all ports. */
static phrase cookie_name(const struct mg_connection *request)
{
    const char *port = port_in(mg_get_header(request, "Host"));
    return phrase_of("spimray-%.5s", port + (*port == ':'));
}

/* A browser also sends the cookie for a page on another port, which may be another user's. */
static bool has_token(const gate *g, const struct mg_connection *request)
{
    char text[sizeof g->token];
    const char *query = mg_get_request_info(request)->query_string;
    if (query && mg_get_var(query, strlen(query), "token", text, sizeof text) > 0 &&
        is_token(g, text))
        return true;
    const char *header = mg_get_header(request, "Authorization");
    if (header && (!strncasecmp(header, "token ", 6) || !strncasecmp(header, "bearer ", 7)) &&
        is_token(g, strchr(header, ' ') + 1))
        return true;
    const char *site = mg_get_header(request, "Sec-Fetch-Site");
    return (!site || is_among(site, WORDS("same-origin", "none"))) &&
           mg_get_cookie(mg_get_header(request, "Cookie"), cookie_name(request).text, text,
                         sizeof text) > 0 &&
           is_token(g, text);
}

const char *gate_refusal(const gate *g, const struct mg_connection *request)
{
    const char *host = mg_get_header(request, "Host"), *origin = mg_get_header(request, "Origin");
    if (!host || !is_own_host(g, host))
        return "this Host is not admitted; for a proxy, start spimray serve with --allow-host NAME";
    if (origin && !is_own_origin(g, origin, host))
        return "this Origin is not admitted; for a proxy, start spimray serve with --allow-host "
               "NAME";
    return has_token(g, request) ? NULL
                                 : "the token is missing or wrong; open the address that spimray "
                                   "serve has printed";
}

/* Without a Path, it holds for the page's folder, whatever prefix a proxy gives that. */
phrase gate_cookie(const gate *g, const struct mg_connection *request)
{
    return phrase_of("Set-Cookie: %s=%s; Max-Age=%d; HttpOnly; SameSite=Lax\r\n",
                     cookie_name(request).text, g->token, COOKIE_SECONDS);
}
