#include "session/messages.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "session/clock.h"

static const char numeric[] = "-.0123456789";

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
    pthread_mutex_lock(&m->lock);
    make_room(m, text);
    m->list[m->count].kind = kind;
    m->list[m->count].ends = seconds_now() + seconds[kind];
    size_t length = strnlen(text, sizeof m->list->text - 1);
    while (length && (text[length] & 0xC0) == 0x80) length--; /* whole characters */
    *(char *)mempcpy(m->list[m->count++].text, text, length) = '\0';
    pthread_mutex_unlock(&m->lock);
    m->wake(m->wake_user);
}

void messages_listen(void *m, spim_log_level level, const char *text)
{
    /* The status line names the device. */
    if (level == SPIM_LOG_NOTE && strstr(text, "no GPU was found")) return;
    if (level == SPIM_LOG_NOTE && strstr(text, SCRATCH_NAME)) return;
    if (level != SPIM_LOG_DEBUG)
        messages_add(m, level == SPIM_LOG_WARNING ? MESSAGE_WARNING : MESSAGE_NOTE, text);
}

bool messages_dismiss(messages *m)
{
    pthread_mutex_lock(&m->lock);
    bool any = m->count;
    m->count = 0;
    pthread_mutex_unlock(&m->lock);
    return any;
}

double messages_expire(messages *m)
{
    double next = INFINITY, now = seconds_now();
    pthread_mutex_lock(&m->lock);
    for (int i = m->count - 1; i >= 0; i--) {
        if (m->list[i].ends <= now)
            drop(m, i);
        else
            next = fmin(next, m->list[i].ends);
    }
    pthread_mutex_unlock(&m->lock);
    return next;
}

messages messages_snapshot(messages *m)
{
    pthread_mutex_lock(&m->lock);
    messages copy = {.count = m->count};
    memcpy(copy.list, m->list, sizeof copy.list);
    pthread_mutex_unlock(&m->lock);
    return copy;
}
