/* Messages and the progress bar. */
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

enum { BAR_WIDTH = 30 };
static const double bar_delay = 0.4, bar_interval = 0.1; /* seconds */

static struct {
    spim_log_level least_level;
    bool silent, may_draw, drawn;
    double next_drawing;
    spim_log_fn listener;
    void *listener_user;
    char task[32]; /* the one in progress, with the time and fraction at which it was first seen */
    double task_start, first_fraction, last_fraction;
} terminal;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void cli_terminal_begin(spim_log_level least_level)
{
    terminal.least_level = least_level;
    terminal.may_draw = least_level <= SPIM_LOG_NOTE && isatty(STDERR_FILENO);
    terminal.next_drawing = now() + bar_delay;
}

void cli_terminal_silence(void)
{
    terminal.silent = true;
    terminal.may_draw = false;
}

void cli_terminal_end(void)
{
    if (terminal.drawn) (void)fputs("\r\033[K", stderr);
    terminal.drawn = false;
}

void cli_terminal_listen(spim_log_fn listener, void *user)
{
    terminal.listener = listener;
    terminal.listener_user = user;
}

void cli_log(void *user, spim_log_level level, const char *message)
{
    (void)user;
    if (terminal.listener) terminal.listener(terminal.listener_user, level, message);
    if (terminal.silent || level < terminal.least_level) return;
    cli_terminal_end();
    (void)fprintf(stderr, "spimray: %s%s\n", level == SPIM_LOG_WARNING ? "warning: " : "", message);
}

static void follow_task(const char *task, double fraction)
{
    if (strcmp(task, terminal.task) != 0 || fraction < terminal.last_fraction) {
        (void)snprintf(terminal.task, sizeof terminal.task, "%s", task);
        terminal.task_start = now();
        terminal.first_fraction = fraction;
    }
    terminal.last_fraction = fraction;
}

static void print_time_left(double fraction)
{
    double spent = now() - terminal.task_start, done = fraction - terminal.first_fraction;
    if (spent < 1 || done < 1e-6) return;
    long seconds = (long)(spent * (1 - fraction) / done + 0.5);
    if (seconds >= 3600)
        (void)fprintf(stderr, "  %ld h %02ld min left", seconds / 3600, seconds / 60 % 60);
    else
        (void)fprintf(stderr, "  %ld:%02ld left", seconds / 60, seconds % 60);
}

bool cli_progress(void *user, const char *task, double fraction)
{
    (void)user;
    if (terminal.may_draw) follow_task(task, fraction);
    if (terminal.may_draw && now() >= terminal.next_drawing) {
        char bar[BAR_WIDTH + 1] = "";
        for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i < fraction * BAR_WIDTH ? '#' : '.';
        (void)fprintf(stderr, "\r%-10s [%s] %3.0f%%\033[K", task, bar, 100 * fraction);
        print_time_left(fraction);
        terminal.drawn = true;
        terminal.next_drawing = now() + bar_interval;
    }
    return !cli_interrupted(NULL);
}
