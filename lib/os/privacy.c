#include "os/privacy.h"

#include <limits.h>
#include <stdlib.h>

#include "os/path.h"
#include "os/system.h"

#define USER_MARK "$USER"
#define ENDS_A_PATH "/' \n"

/* Where a URL's host begins: after the last @ before its path. */
static const char *host_after(const char *scheme_end, const char *end)
{
    const char *host = scheme_end + strlen("://");
    for (const char *at = host; at < end && *at != '/'; at++)
        if (*at == '@') host = at + 1;
    return host;
}

/* Of a URL that ends at `end`. Returns where it ends now. */
static char *strip(char *scheme_end, char *end)
{
    char *to = scheme_end + strlen("://");
    const char *host = host_after(scheme_end, end);
    const size_t kept = spim_size_min(strcspn(host, "?#"), (size_t)(end - host));
    memmove(to, host, kept);
    return memmove(to + kept, end, strlen(end) + 1);
}

void spim_url_strip_secrets(char *url)
{
    if (spim_path_is_url(url)) strip(strstr(url, "://"), url + strlen(url));
}

spim_phrase spim_url_host(const char *url)
{
    const char *host = host_after(strstr(url, "://"), url + strlen(url));
    spim_phrase phrase;
    spim_format(phrase.text, sizeof phrase.text, "%.*s", (int)strcspn(host, "/?#"), host);
    return phrase;
}

/* In a message, a URL ends at its closing quote, or else at a space. */
static char *end_in_message(const char *text, char *scheme_end)
{
    const char *start = scheme_end;
    while (start > text && !strchr("' ", start[-1])) start--;
    const bool is_quoted = start > text && start[-1] == '\'';
    char *end = scheme_end;
    while (*end &&
           !(is_quoted ? *end == '\'' && strchr(" :;,.)\n", end[1]) : *end == ' ' || *end == '\n'))
        end++;
    return end;
}

static const char *user_name(void)
{
    return spim_os_variable(spim_os_variable("USER") ? "USER" : "LOGNAME");
}

/* The length of `name`, if the text starts with it as whole parts of a path; else 0. */
static size_t starts_with_part(const char *text, const char *name)
{
    size_t length = name ? strlen(name) : 0;
    while (length && name[length - 1] == '/') length--;
    return length && strncmp(text, name, length) == 0 && strchr(ENDS_A_PATH, text[length]) ? length
                                                                                           : 0;
}

/* Writes at most `size` bytes, and takes no memory, as it serves the message that there is none. */
static void hide_user(const char *text, char *hidden, size_t size)
{
    const char *home = spim_os_variable("HOME"), *user = user_name();
    size_t used = 0;
    for (const char *at = text; *at && used + 1 < size;) {
        const bool starts_path = at == text || strchr("' =@", at[-1]);
        const size_t of_home = starts_path && *at == '/' ? starts_with_part(at, home) : 0;
        const size_t of_user = at > text && at[-1] == '/' ? starts_with_part(at, user) : 0;
        if (of_home || of_user) {
            used += spim_format(hidden + used, size - used, of_home ? "~" : USER_MARK);
            at += of_home + of_user;
        } else {
            hidden[used++] = *at++;
        }
    }
    hidden[spim_size_min(used, size - 1)] = '\0';
}

void spim_redact(char *text, size_t size)
{
    if (!text || !size || !strchr(text, '/')) return;
    for (char *at = text; (at = strstr(at, "://"));) at = strip(at, end_in_message(text, at));
    char copy[8192];
    if (spim_format(copy, sizeof copy, "%s", text) < sizeof copy) hide_user(copy, text, size);
}

bool spim_path_names_user(const char *path)
{
    const char *home = spim_os_variable("HOME"), *user = user_name();
    const char *of_home = home ? strrchr(home, '/') : NULL;
    for (const char *part = path; part; part = strchr(part, '/')) {
        part += *part == '/';
        if (starts_with_part(part, user) || (of_home && starts_with_part(part, of_home + 1)))
            return true;
    }
    return false;
}

/* The home may be reached through a link, which the path has resolved. */
char *spim_path_hiding_user(const char *path)
{
    const char *home = spim_os_variable("HOME");
    char *inside = home ? spim_path_join(home, "") : NULL;
    char *real_home = inside ? spim_path_absolute(inside) : NULL;
    const size_t of_home = starts_with_part(path, real_home),
                 room = sizeof USER_MARK * (strlen(path) + 1);
    free(real_home);
    free(inside);
    char *hidden = malloc(room);
    if (hidden && of_home) *hidden = '~';
    if (hidden) hide_user(path + of_home, hidden + (of_home > 0), room - 1);
    return hidden;
}

static bool exists_as_spelled(const char *folder, const char *path, size_t length)
{
    char spelled[PATH_MAX];
    spim_format(spelled, sizeof spelled, "%s/%.*s",
                *path == '/' || !*folder ? (*path == '/' ? "" : ".") : folder, (int)length, path);
    return spim_path_exists(spelled);
}

char *spim_path_showing_user(const char *path, const char *folder)
{
    const char *home = spim_os_variable("HOME"), *user = user_name();
    spim_builder shown = {0};
    spim_builder_add(&shown, "%s", "");
    for (const char *part = path; *part;) {
        const size_t length = strcspn(part, "/");
        const char *meaning = part == path && starts_with_part(part, "~") == length        ? home
                              : part > path && starts_with_part(part, USER_MARK) == length ? user
                                                                                           : NULL;
        if (length && meaning && !exists_as_spelled(folder, path, (size_t)(part - path) + length))
            spim_builder_add(&shown, "%s", meaning);
        else
            spim_builder_add(&shown, "%.*s", (int)length, part);
        part += length;
        if (*part) spim_builder_add(&shown, "%c", *part++);
    }
    return spim_builder_finish(&shown);
}
