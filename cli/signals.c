/* Ending cleanly when asked to, and going on when the terminal or a pipe goes away. */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

#define RESTARTED "SPIMRAY_RESTARTED"

static atomic_bool interrupted; /* any thread may get the signal, or ask */
static char **restart_words;

static void on_interrupt(int number)
{
    (void)number;
    interrupted = true;
}

bool cli_interrupted(void *user)
{
    (void)user;
    return interrupted;
}

void cli_restart_after_crash(char **words)
{
    if (!getenv(RESTARTED) && !setenv(RESTARTED, "1", 1)) restart_words = words;
}

/* PoCL's compiler calls exit() if its disk is full. */
__attribute__((destructor)) static void end_if_driver_crashed(void)
{
    const char *const parts[] = {"spimray: error: ", spim_crash_cause(), "\n"};
    if (!parts[1]) return;
    sigset_t none; /* what the crashed thread has blocked would stay so */
    if (restart_words && !sigemptyset(&none) && !sigprocmask(SIG_SETMASK, &none, NULL))
        execv("/proc/self/exe", restart_words);
    for (int i = 0; i < 3; i++)
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0) break;
    _exit(EXIT_FAILURE);
}

static void on_crash(int number)
{
    end_if_driver_crashed();
    (void)raise(number);
}

static void handle(int number, void (*handler)(int), unsigned flags)
{
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)flags}, NULL);
}

/* A file that is opened would take a closed stream's place, and get its messages. */
static void fill_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0) return;
}

void cli_signals_begin(void)
{
    fill_closed_streams();
    /* The first of these stops the work cleanly; a second one ends the process at once. */
    handle(SIGINT, on_interrupt, SA_RESTART | SA_RESETHAND);
    handle(SIGTERM, on_interrupt, SA_RESTART | SA_RESETHAND);
    /* These come repeatedly by themselves. Under nohup, the work goes on. */
    struct sigaction hangup;
    if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
        handle(SIGHUP, on_interrupt, SA_RESTART);
    handle(SIGXCPU, on_interrupt, SA_RESTART);
    /* A closed pipe, or a file past its limit, is then an ordinary write error. */
    handle(SIGPIPE, SIG_IGN, 0);
    handle(SIGXFSZ, SIG_IGN, 0);
    handle(SIGABRT, on_crash, SA_NODEFER | SA_RESETHAND);
    handle(SIGBUS, on_crash, SA_NODEFER | SA_RESETHAND);
}
