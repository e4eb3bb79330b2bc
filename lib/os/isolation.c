#include "os/isolation.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUT_OF_MEMORY = 2, PATIENCE_S = 60, SLOWEST_BYTES_A_SECOND = 100000 };

typedef struct spim_isolated_process {
    pid_t id, parent;
    int socket;
    struct spim_isolated_process *next;
} process;

static bool transfer(int socket, spim_bytes bytes, bool sends)
{
    for (size_t done = 0; done < bytes.size;) {
        const ssize_t moved = sends
                                  ? send(socket, bytes.data + done, bytes.size - done, MSG_NOSIGNAL)
                                  : recv(socket, bytes.data + done, bytes.size - done, 0);
        if (moved > 0)
            done += (size_t)moved;
        else if (moved == 0 || errno != EINTR)
            return false;
    }
    return true;
}

static void leave(int signal_number)
{
    (void)signal_number;
    _exit(1);
}

/* The copy keeps only its socket, as descriptor 0. It leaves no core, and ignores the terminal. */
static void detach(int socket)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM};
    sigset_t blocked;
    sigfillset(&blocked);
    for (int i = 0; i < SPIM_COUNT(faults); i++) {
        sigaction(faults[i], &(struct sigaction){.sa_handler = leave}, NULL);
        sigdelset(&blocked, faults[i]);
    }
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    dup2(socket, 0);
#ifdef SYS_close_range
    if (syscall(SYS_close_range, 1, ~0U, 0) == 0) return;
#endif
    for (int other = (int)spim_min(sysconf(_SC_OPEN_MAX), 1 << 20); other > 0; other--)
        close(other);
}

/* A call is the three sizes, the setting and the input. One that fails ends the copy. */
static _Noreturn void serve(spim_isolated_fn *function)
{
    for (size_t sizes[3]; transfer(0, (spim_bytes){(char *)sizes, sizeof sizes}, false);) {
        spim_bytes parts[3];
        for (int i = 0; i < 3; i++) {
            parts[i] = (spim_bytes){malloc(sizes[i]), sizes[i]};
            if (!parts[i].data) _exit(OUT_OF_MEMORY);
        }
        if (!transfer(0, parts[0], false) || !transfer(0, parts[1], false)) break;
        alarm(PATIENCE_S + (unsigned)(sizes[2] / SLOWEST_BYTES_A_SECOND));
        if (!function(parts[0].data, parts[1], parts[2])) break;
        alarm(0);
        if (!transfer(0, parts[2], true)) break;
        for (int i = 0; i < 3; i++) free(parts[i].data);
    }
    _exit(1);
}

/* A fork runs other libraries' handlers, and OpenBLAS's hangs if two threads are in it at once. */
static pid_t fork_alone(void)
{
    static spim_lock lock = {PTHREAD_MUTEX_INITIALIZER};
    spim_lock_take(&lock);
    const pid_t id = fork();
    const int problem = errno;
    spim_lock_give(&lock);
    errno = problem;
    return id;
}

static spim_status start(spim_isolated_fn *function, process **out, spim_error *err)
{
    process *own = malloc(sizeof *own);
    if (!own) return spim_fail_memory(err, "a process");
    int ends[2] = {-1, -1};
    const pid_t id = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : fork_alone();
    if (id == 0) {
        detach(ends[1]);
        serve(function);
    }
    const spim_status status = id < 0 ? spim_fail_system(err, "start", "a decoder") : SPIM_OK;
    *own = (process){id, getpid(), ends[0]};
    if (ends[1] >= 0) close(ends[1]);
    if (status && ends[0] >= 0) close(ends[0]);
    if (status)
        free(own);
    else
        *out = own;
    return status;
}

/* Returns its exit status. If the caller has forked meanwhile, the copy is the parent's. */
static int end(process *own)
{
    int outcome = 0;
    if (own->parent == getpid()) {
        shutdown(own->socket, SHUT_RDWR);
        while (waitpid(own->id, &outcome, 0) < 0 && errno == EINTR) continue;
    }
    close(own->socket);
    free(own);
    return WIFEXITED(outcome) ? WEXITSTATUS(outcome) : 1;
}

void spim_isolation_init(spim_isolation *isolation, spim_isolated_fn *function)
{
    *isolation = (spim_isolation){function};
    spim_lock_init(&isolation->lock);
}

static process *take_idle(spim_isolation *isolation)
{
    spim_lock_take(&isolation->lock);
    process *own = isolation->idle;
    if (own) isolation->idle = own->next;
    spim_lock_give(&isolation->lock);
    return own;
}

void spim_isolation_clear(spim_isolation *isolation)
{
    for (process *own; (own = take_idle(isolation));) end(own);
    spim_lock_destroy(&isolation->lock);
}

spim_status spim_isolation_run(spim_isolation *isolation, spim_bytes setting, spim_bytes input,
                               spim_bytes output, bool *done, spim_error *err)
{
    process *own;
    while ((own = take_idle(isolation)) && own->parent != getpid()) end(own);
    if (!own) SPIM_TRY(start(isolation->function, &own, err));
    size_t sizes[3] = {setting.size, input.size, output.size};
    *done = transfer(own->socket, (spim_bytes){(char *)sizes, sizeof sizes}, true) &&
            transfer(own->socket, setting, true) && transfer(own->socket, input, true) &&
            transfer(own->socket, output, false);
    if (!*done) return end(own) == OUT_OF_MEMORY ? spim_fail_memory(err, "a decoder") : SPIM_OK;
    spim_lock_take(&isolation->lock);
    own->next = isolation->idle;
    isolation->idle = own;
    spim_lock_give(&isolation->lock);
    return SPIM_OK;
}
