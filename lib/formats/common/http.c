#include "formats/common/http.h"

#if SPIM_HAS_HTTP

#include <curl/curl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "formats/common/units.h"
#include "os/path.h"
#include "os/system.h"
#include "os/thread.h"

enum { ATTEMPTS = 4, POLL_MS = 50 };
static const double first_pause = 0.25, longest_pause = 120, usual_timeout = 15; /* seconds */

/* It keeps its socket open between requests. */
typedef struct connection {
    CURLM *multi;
    CURL *easy;
    struct connection *next;
} connection;

struct spim_http {
    const char *root;
    spim_interrupt interrupt;
    double timeout;
    char *authorities; /* NULL for libcurl's own */
    spim_lock lock;
    connection *idle;
    spim_key granted; /* the first file that was read */
    bool hides_absence;
};

/* NULL for libcurl's own file. The libcurl in a wheel has none. */
static const char *find_authorities(void)
{
    static const char *const of_systems[] = {"/etc/ssl/certs/ca-certificates.crt",
                                             "/etc/pki/tls/certs/ca-bundle.crt",
                                             "/etc/ssl/ca-bundle.pem"};
    const char *chosen = spim_os_variable("CURL_CA_BUNDLE");
    const char *own = curl_version_info(CURLVERSION_NOW)->cainfo;
    if (chosen || !own || spim_path_exists(own)) return chosen;
    for (int i = 0; i < SPIM_COUNT(of_systems); i++)
        if (spim_path_exists(of_systems[i])) return of_systems[i];
    return NULL;
}

spim_status spim_http_create(const char *root, spim_interrupt interrupt, spim_http **out,
                             spim_error *err)
{
    if (!spim_contains_word(root, "http://") && !spim_contains_word(root, "https://"))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "cannot open '%s': give the store's https:// address", root);
    spim_http *http = calloc(1, sizeof *http);
    if (!http || curl_global_init(CURL_GLOBAL_DEFAULT)) {
        free(http);
        return spim_fail_memory(err, "a connection");
    }
    double timeout = spim_stated_number(spim_os_variable("SPIMRAY_HTTP_TIMEOUT"), 0);
    *http = (spim_http){root, interrupt, timeout > 0 ? timeout : usual_timeout};
    const char *authorities = find_authorities();
    if (authorities && !(http->authorities = spim_text_copy(authorities))) {
        free(http);
        return spim_fail_memory(err, "a connection");
    }
    spim_lock_init(&http->lock);
    *out = http;
    return SPIM_OK;
}

static void disconnect(connection *line)
{
    curl_easy_cleanup(line->easy);
    curl_multi_cleanup(line->multi);
    free(line);
}

void spim_http_destroy(spim_http *http)
{
    if (!http) return;
    while (http->idle) {
        connection *line = http->idle;
        http->idle = line->next;
        disconnect(line);
    }
    spim_lock_destroy(&http->lock);
    free(http->authorities);
    free(http);
    curl_global_cleanup();
}

/* NULL if memory runs out. */
static connection *take_connection(spim_http *http)
{
    spim_lock_take(&http->lock);
    connection *line = http->idle;
    if (line) http->idle = line->next;
    spim_lock_give(&http->lock);
    if (line || !(line = malloc(sizeof *line))) return line;
    *line = (connection){curl_multi_init(), curl_easy_init()};
    if (line->multi && line->easy) return line;
    disconnect(line);
    return NULL;
}

static void give_connection(spim_http *http, connection *line)
{
    if (!line) return;
    spim_lock_take(&http->lock);
    line->next = http->idle;
    http->idle = line;
    spim_lock_give(&http->lock);
}

/* The key goes before the root's query, which may hold a signature. */
static char *url_of(const char *root, const char *key)
{
    size_t length = strcspn(root, "?"), base = length;
    while (base && root[base - 1] == '/') base--;
    spim_key path = spim_key_in("", "/%s", key);
    spim_builder url = {0};
    for (size_t i = 0; i < base + strlen(path.text); i++) {
        unsigned char letter = (unsigned char)(i < base ? root[i] : path.text[i - base]);
        bool escapes = letter <= ' ' || (i >= base && (letter > '~' || strchr("%?#", letter)));
        spim_builder_add(&url, escapes ? "%%%02X" : "%c", letter);
    }
    spim_builder_add(&url, "%s", root + length);
    return spim_builder_finish(&url);
}

typedef struct {
    CURL *easy;
    spim_range range;
    spim_bytes body;
    uint64_t capacity, received;
    double last_sign_of_life;
    bool has_all, too_large;
    long code;
    CURLcode result;
} transfer;

/* A server may ignore the range and send the whole file. */
static uint64_t bytes_to_skip(const transfer *self)
{
    if (self->code != 200 || self->range.whole) return 0;
    if (!self->range.from_end) return self->range.offset;
    curl_off_t size = 0;
    curl_easy_getinfo(self->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size);
    return size > (curl_off_t)self->range.length ? (uint64_t)size - self->range.length : 0;
}

static size_t receive(char *data, size_t one, size_t bytes, void *user)
{
    (void)one;
    transfer *self = user;
    self->last_sign_of_life = spim_os_seconds();
    curl_easy_getinfo(self->easy, CURLINFO_RESPONSE_CODE, &self->code);
    uint64_t skip = bytes_to_skip(self), room = self->range.length - self->body.size;
    skip = spim_size_min(skip - spim_size_min(skip, self->received), bytes);
    self->received += bytes;
    if (self->code / 100 != 2) return self->received < SPIM_MIB ? bytes : 0;

    uint64_t kept = spim_size_min(bytes - skip, room);
    if (self->body.size + kept >= self->capacity) {
        self->capacity = 2 * (self->body.size + kept) + 1;
        char *grown = realloc(self->body.data, self->capacity);
        if (!grown) return 0;
        self->body.data = grown;
    }
    memcpy(self->body.data + self->body.size, data + skip, kept);
    self->body.size += kept;
    self->body.data[self->body.size] = '\0';
    if (kept == bytes - skip) return bytes;
    self->too_large = self->range.whole || self->range.from_end;
    self->has_all = !self->too_large;
    return 0;
}

static void prepare(const spim_http *http, const char *url, transfer *self)
{
    const spim_range *range = &self->range;
    char span[48];
    if (range->from_end)
        spim_format(span, sizeof span, "-%" PRIu64, range->length);
    else
        spim_format(span, sizeof span, "%" PRIu64 "-%" PRIu64, range->offset,
                    range->offset + range->length - 1);
    curl_easy_setopt(self->easy, CURLOPT_URL, url);
    curl_easy_setopt(self->easy, CURLOPT_RANGE, range->whole ? NULL : span);
    curl_easy_setopt(self->easy, CURLOPT_ACCEPT_ENCODING, range->whole ? "" : NULL);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(self->easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(self->easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    if (http->authorities) curl_easy_setopt(self->easy, CURLOPT_CAINFO, http->authorities);
    curl_easy_setopt(self->easy, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(self->easy, CURLOPT_MAXREDIRS, 8L);
    curl_easy_setopt(self->easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(self->easy, CURLOPT_USERAGENT, "spimray/" SPIM_VERSION);
    curl_easy_setopt(self->easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(self->easy, CURLOPT_WRITEDATA, self);
}

/* Polls instead of blocking, so that the caller can interrupt. */
static spim_status perform(const spim_http *http, connection *line, transfer *self, spim_error *err)
{
    spim_status status = SPIM_OK;
    self->last_sign_of_life = spim_os_seconds();
    self->result = CURLE_OPERATION_TIMEDOUT;
    curl_multi_add_handle(line->multi, line->easy);
    int running = 1;
    while (!status && !curl_multi_perform(line->multi, &running) && running &&
           spim_os_seconds() < self->last_sign_of_life + http->timeout) {
        curl_multi_poll(line->multi, NULL, 0, POLL_MS, NULL);
        status = spim_interrupt_check(http->interrupt, err);
    }
    const CURLMsg *ending = curl_multi_info_read(line->multi, &running);
    if (ending) self->result = self->has_all ? CURLE_OK : ending->data.result;
    curl_easy_getinfo(line->easy, CURLINFO_RESPONSE_CODE, &self->code);
    curl_multi_remove_handle(line->multi, line->easy);
    return status;
}

static bool is_worth_retrying(const transfer *self)
{
    if (self->code == 408 || self->code == 429 || self->code >= 500) return true;
    return self->result && self->code < 400 && !self->too_large &&
           self->result != CURLE_PEER_FAILED_VERIFICATION && self->result != CURLE_URL_MALFORMAT &&
           self->result != CURLE_UNSUPPORTED_PROTOCOL && self->result != CURLE_TOO_MANY_REDIRECTS;
}

static spim_status judge(const char *url, const transfer *self, spim_error *err)
{
    if (self->too_large)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is larger than the %s that it may have", url,
                         spim_bytes_phrase(self->range.length).text);
    if (self->code >= 400)
        return spim_fail(err, SPIM_ERR_IO, "cannot read '%s': the server answered with HTTP %ld",
                         url, self->code);
    if (self->result)
        return spim_fail(err, SPIM_ERR_IO, "cannot read '%s': %s; %s", url,
                         curl_easy_strerror(self->result),
                         self->result == CURLE_OPERATION_TIMEDOUT
                             ? "SPIMRAY_HTTP_TIMEOUT sets the seconds to wait"
                             : "check the address and the network");
    if (self->body.size < (self->range.whole ? 1 : self->range.length))
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is truncated", url);
    return SPIM_OK;
}

/* Makes a request until it has an answer that stands. The body is the caller's in any case. */
static spim_status request(spim_http *http, const char *url, spim_range range, transfer *self,
                           spim_error *err)
{
    connection *line = take_connection(http);
    spim_status status = url && line ? SPIM_OK : spim_fail_memory(err, "a connection");
    for (int attempt = 0; !status; attempt++) {
        free(self->body.data);
        *self = (transfer){line->easy, range};
        prepare(http, url, self);
        status = perform(http, line, self, err);
        curl_off_t asked = 0; /* seconds, by Retry-After */
        curl_easy_getinfo(line->easy, CURLINFO_RETRY_AFTER, &asked);
        const double pause = fmax(first_pause * (1 << attempt), (double)asked);
        if (status || attempt + 1 == ATTEMPTS || !is_worth_retrying(self) || pause > longest_pause)
            break;
        status = spim_interrupt_wait(http->interrupt, pause, err);
    }
    give_connection(http, line);
    return status;
}

/* The status for a file's first byte; 0 without one. */
static long code_for(spim_http *http, const char *key)
{
    char *url = url_of(http->root, key);
    transfer self = {0};
    request(http, url, (spim_range){0, 1}, &self, NULL);
    free(self.body.data);
    free(url);
    return self.code;
}

bool spim_http_probe_absence(spim_http *http)
{
    http->hides_absence = *http->granted.text && code_for(http, "no-such-key") == 403;
    return http->hides_absence;
}

spim_status spim_http_get(spim_http *http, const char *key, spim_range range, bool may_be_refused,
                          spim_bytes *out, spim_error *err)
{
    char *url = url_of(http->root, key);
    transfer self = {0};
    spim_status status = request(http, url, range, &self, err);
    /* A signature that has expired gets 403 too, but then for every file. */
    const bool absent =
        self.code == 404 ||
        (self.code == 403 && (may_be_refused || (http->hides_absence &&
                                                 code_for(http, http->granted.text) / 100 == 2)));
    if (!status && !absent) status = judge(url, &self, err);
    free(url);
    if (status || absent) {
        free(self.body.data);
        return status;
    }
    *out = self.body;
    spim_lock_take(&http->lock);
    if (!*http->granted.text) http->granted = spim_key_in("", "%s", key);
    spim_lock_give(&http->lock);
    return SPIM_OK;
}

#else

bool spim_http_probe_absence(spim_http *http)
{
    (void)http;
    return false;
}

spim_status spim_http_create(const char *root, spim_interrupt interrupt, spim_http **out,
                             spim_error *err)
{
    (void)interrupt;
    *out = NULL;
    return spim_fail(
        err, SPIM_ERR_FORMAT,
        "cannot open '%s': this spimray was built without HTTP; download the store, or "
        "build with -DSPIMRAY_HTTP=ON",
        root);
}

void spim_http_destroy(spim_http *http)
{
    (void)http;
}

spim_status spim_http_get(spim_http *http, const char *key, spim_range range, bool may_be_refused,
                          spim_bytes *out, spim_error *err)
{
    (void)range, (void)may_be_refused, (void)out;
    return spim_http_create(key, (spim_interrupt){0}, &http, err);
}

#endif
