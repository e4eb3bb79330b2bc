#include "os/privacy.h"

#include <limits.h>
#include <stdlib.h>

#include "os/path.h"
#include "os/system.h"

#define USER_MARK "$USER"
#define LONGEST_MARK "${HOMENAME}"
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

/* The user's names: the account's, and the home folder's, which mostly is the same. */
enum { NAMES = 2 };
static const char *const marks[NAMES] = {"${USER}", LONGEST_MARK};

typedef struct {
    char at[NAMES][NAME_MAX + 1]; /* empty if unknown */
} names;

static names user_names(void)
{
    const char *home = spim_os_variable("HOME"),
               *user = spim_os_variable(spim_os_variable("USER") ? "USER" : "LOGNAME");
    size_t stop = home ? strlen(home) : 0;
    while (stop && home[stop - 1] == '/') stop--;
    size_t start = stop;
    while (start && home[start - 1] != '/') start--;
    names all;
    spim_format(all.at[1], sizeof all.at[1], "%.*s", (int)(stop - start), home ? home + start : "");
    spim_format(all.at[0], sizeof all.at[0], "%s", user ? user : all.at[1]);
    return all;
}

/* The length of `name`, if the text starts with it as whole parts of a path; else 0. */
static size_t starts_with_part(const char *text, const char *name)
{
    size_t length = name ? strlen(name) : 0;
    while (length && name[length - 1] == '/') length--;
    return length && strncmp(text, name, length) == 0 && strchr(ENDS_A_PATH, text[length]) ? length
                                                                                           : 0;
}

/* As in "alice_data". A name that is short or an everyday word would be found by chance. */
static bool is_word_at(const char *text, const char *at, const char *name)
{
    static const char *const everyday[] = {"root", "user", "home", "data", "tmp"};
    const size_t length = strlen(name);
    bool is = length > 2 && spim_starts_with(at, name) && !spim_is_letter(at[length]) &&
              (at == text || !spim_is_letter(at[-1]));
    for (int i = 0; i < SPIM_COUNT(everyday) && is; i++) is = strcmp(name, everyday[i]) != 0;
    return is;
}

/* The mark for a name that stands at `at`, or NULL. */
static const char *mark_at(const char *text, const char *at, const names *user, size_t *length)
{
    for (int i = 0; i < NAMES; i++) {
        *length = strlen(user->at[i]);
        if (at > text && at[-1] == '/' && starts_with_part(at, user->at[i]))
            return i ? marks[i] : USER_MARK;
        if (is_word_at(text, at, user->at[i])) return marks[i];
    }
    return NULL;
}

/* Writes at most `size` bytes, and takes no memory, as it serves the message that there is none.
 * There, the words with a slash are the paths. */
static void hide_user(const char *text, bool is_path, char *hidden, size_t size)
{
    const char *home = spim_os_variable("HOME");
    const names user = user_names();
    size_t used = 0;
    bool in_path = is_path;
    for (const char *at = text; *at && used + 1 < size;) {
        const bool starts_path = at == text || strchr("' =@", at[-1]);
        if (starts_path) in_path = is_path || at[strcspn(at, ENDS_A_PATH)] == '/';
        size_t length = starts_path && *at == '/' ? starts_with_part(at, home) : 0;
        const char *mark = length ? "~" : in_path ? mark_at(text, at, &user, &length) : NULL;
        if (mark) {
            used += spim_format(hidden + used, size - used, "%s", mark);
            at += length;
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
    if (spim_format(copy, sizeof copy, "%s", text) < sizeof copy)
        hide_user(copy, false, text, size);
}

bool spim_path_names_user(const char *path)
{
    const names user = user_names();
    for (const char *part = path; part; part = strchr(part, '/')) {
        part += *part == '/';
        if (starts_with_part(part, user.at[0]) || starts_with_part(part, user.at[1])) return true;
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
                 room = sizeof LONGEST_MARK * (strlen(path) + 1);
    free(real_home);
    free(inside);
    char *hidden = malloc(room);
    if (hidden && of_home) *hidden = '~';
    if (hidden) hide_user(path + of_home, true, hidden + (of_home > 0), room - 1);
    return hidden;
}

static bool exists_as_spelled(const char *folder, const char *path, size_t length)
{
    char spelled[PATH_MAX];
    spim_format(spelled, sizeof spelled, "%s/%.*s",
                *path == '/' || !*folder ? (*path == '/' ? "" : ".") : folder, (int)length, path);
    return spim_path_exists(spelled);
}

static void show_names(spim_builder *shown, const char *part, size_t length, const names *user)
{
    for (const char *at = part; at < part + length;) {
        int i = 0;
        while (i < NAMES && !(*user->at[i] && spim_starts_with(at, marks[i]))) i++;
        spim_builder_add(shown, i < NAMES ? "%s" : "%.1s", i < NAMES ? user->at[i] : at);
        at += i < NAMES ? strlen(marks[i]) : 1;
    }
}

char *spim_path_showing_user(const char *path, const char *folder)
{
    const char *home = spim_os_variable("HOME");
    const names user = user_names();
    spim_builder shown = {0};
    spim_builder_add(&shown, "%s", "");
    for (const char *part = path; *part;) {
        const size_t length = strcspn(part, "/");
        if (!strchr(part, '$') && *part != '~') {
            spim_builder_add(&shown, "%s", part);
            break;
        }
        if (!length || exists_as_spelled(folder, path, (size_t)(part - path) + length))
            spim_builder_add(&shown, "%.*s", (int)length, part);
        else if (home && part == path && starts_with_part(part, "~") == length)
            spim_builder_add(&shown, "%s", home);
        else if (*user.at[0] && part > path && starts_with_part(part, USER_MARK) == length)
            spim_builder_add(&shown, "%s", user.at[0]);
        else
            show_names(&shown, part, length, &user);
        part += length;
        if (*part) spim_builder_add(&shown, "%c", *part++);
    }
    return spim_builder_finish(&shown);
}
