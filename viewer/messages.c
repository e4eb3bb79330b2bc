#include "messages.h"

#include <math.h>
#include <stdio.h>

#include "ui/window.h"

static const char numeric[] = "-.0123456789";

/* Not SDL's spin lock, which a thread sanitizer cannot see. */
static void lock(messages *m)
{
    while (atomic_exchange(&m->is_locked, true)) SDL_Delay(0);
}

static void drop(messages *m, int index)
{
    m->count--;
    memmove(&m->list[index], &m->list[index + 1], (size_t)(m->count - index) * sizeof *m->list);
}

/* Whether two texts differ in their numbers alone, as those do that a slider brings about. */
static bool is_update_of(const char *old, const char *text)
{
    for (;; old++, text++) {
        old += strspn(old, numeric);
        text += strspn(text, numeric);
        if (*old != *text || !*old) return *old == *text;
    }
}

/* The oldest of the least grave messages makes way. */
static void make_room(messages *m, const char *text)
{
    for (int i = m->count - 1; i >= 0; i--)
        if (is_update_of(m->list[i].text, text)) drop(m, i);
    int least = 0;
    for (int i = 1; i < m->count; i++)
        if (m->list[i].kind < m->list[least].kind) least = i;
    if (m->count == MOST_MESSAGES) drop(m, least);
}

void messages_add(messages *m, message_kind kind, const char *text)
{
    static const double seconds[] = {[MESSAGE_NOTE] = 5,
                                     [MESSAGE_WARNING] = 10,
                                     [MESSAGE_REFUSAL] = 8,
                                     [MESSAGE_ERROR] = INFINITY};
    if (kind == MESSAGE_ERROR) (void)fprintf(stderr, "spimray: error: %s\n", text);
    lock(m);
    make_room(m, text);
    m->list[m->count].kind = kind;
    m->list[m->count].ends = seconds_now() + seconds[kind];
    SDL_utf8strlcpy(m->list[m->count++].text, text, sizeof m->list->text);
    m->is_locked = false;
    window_wake();
}

void messages_listen(void *m, spim_log_level level, const char *text)
{
    /* The status line names the device. */
    if (level == SPIM_LOG_NOTE && strstr(text, "no GPU was found")) return;
    if (level != SPIM_LOG_DEBUG)
        messages_add(m, level == SPIM_LOG_WARNING ? MESSAGE_WARNING : MESSAGE_NOTE, text);
}

bool messages_dismiss(messages *m)
{
    lock(m);
    bool any = m->count;
    m->count = 0;
    m->is_locked = false;
    return any;
}

double messages_expire(messages *m)
{
    double next = INFINITY, now = seconds_now();
    lock(m);
    for (int i = m->count - 1; i >= 0; i--) {
        if (m->list[i].ends <= now)
            drop(m, i);
        else
            next = fmin(next, m->list[i].ends);
    }
    m->is_locked = false;
    return next;
}

messages messages_snapshot(messages *m)
{
    lock(m);
    messages copy = {.count = m->count};
    memcpy(copy.list, m->list, sizeof copy.list);
    m->is_locked = false;
    return copy;
}
