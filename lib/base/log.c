#include "base/log.h"

#include <string.h>

#include "base/error_scope.h"
#include "base/text.h"

static bool was_given_lately(spim_logger *logger, const char *message)
{
    uint64_t hash = spim_hash(0, message, strlen(message));
    for (int i = 0; i < SPIM_COUNT(logger->recent); i++)
        if (logger->recent[i] == hash) return true;
    logger->recent[logger->given++ % SPIM_COUNT(logger->recent)] = hash;
    return false;
}

void spim_log(spim_logger *logger, spim_log_level level, const char *format, ...)
{
    /* What is said after a system error may rest on it. */
    if (!logger->callback || spim_error_scope_has_failed()) return;
    char message[8192]; /* room for a compiler's log */
    va_list args;
    va_start(args, format);
    spim_vformat(message, sizeof message, format, args);
    va_end(args);
    spim_redact(message, sizeof message);
    /* A name from a file or a scene must not steer the terminal. */
    for (char *letter = message; *letter; letter++)
        if ((unsigned char)*letter < ' ' && *letter != '\n') *letter = ' ';
    if (logger->once && level != SPIM_LOG_DEBUG && was_given_lately(logger, message)) return;
    logger->callback(logger->user, level, message);
}

spim_progress spim_progress_begin(spim_progress_fn callback, void *user, const char *task)
{
    return (spim_progress){callback, user, task, 0, 1};
}

spim_progress spim_progress_share(spim_progress whole, int64_t index, int64_t count)
{
    double each = (whole.to - whole.from) / (double)count;
    whole.to = whole.from + each * (double)(index + 1);
    whole.from += each * (double)index;
    return whole;
}

spim_status spim_progress_report(spim_progress progress, double fraction, spim_error *err)
{
    double done = progress.from + fraction * (progress.to - progress.from);
    if (progress.callback && !progress.callback(progress.user, progress.task, done < 1 ? done : 1))
        return spim_fail(err, SPIM_ERR_CANCELLED, "cancelled while %s", progress.task);
    return SPIM_OK;
}
