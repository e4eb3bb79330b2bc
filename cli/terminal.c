/* Messages, the progress bar and signals. */
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

enum { BAR_WIDTH = 30 };
static const double bar_delay = 0.4, bar_interval = 0.1; /* seconds */

static atomic_bool interrupted; /* any thread may get the signal, or ask */

static struct {
    spim_log_level least_level;
    bool quiet, may_draw, drawn;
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

static void on_interrupt(int number)
{
    (void)number;
    interrupted = true;
}

/* PoCL's compiler calls exit() if its disk is full. */
__attribute__((destructor)) static void end_if_driver_crashed(void)
{
    const char *const parts[] = {"spimray: error: ", spim_crash_cause(), "\n"};
    if (!parts[1]) return;
    for (int i = 0; i < 3; i++)
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0) break;
    _exit(EXIT_FAILURE);
}

static void on_crash(int number)
{
    end_if_driver_crashed();
    (void)raise(number);
}

void cli_terminal_begin(spim_log_level least_level, bool quiet)
{
    terminal.least_level = least_level;
    terminal.quiet = quiet;
    terminal.may_draw = !quiet && isatty(STDERR_FILENO);
    terminal.next_drawing = now() + bar_delay;

    /* The first signal stops the work cleanly; a second one ends the process at once. */
    struct sigaction action = {.sa_handler = on_interrupt,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    action.sa_handler = on_crash;
    sigaction(SIGABRT, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
    (void)signal(SIGXFSZ, SIG_IGN); /* a file past its limit is then an ordinary write error */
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
    if (terminal.quiet || level < terminal.least_level) return;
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
    return !interrupted;
}

bool cli_interrupted(void *user)
{
    (void)user;
    return interrupted;
}
