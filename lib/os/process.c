#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/error_scope.h"
#include "os/path.h"
#include "os/system.h"

enum { POLL_NS = 2000000, INPUT_BUFFER_BYTES = 4 << 20, SIGNALLED = 128 };

struct spim_process {
    pid_t id;  /* 0 once it has been waited for */
    int input; /* a socket, since writing to a pipe without a reader raises SIGPIPE */
    FILE *printed;
    char name[64];
};

static bool is_program(const char *path)
{
    if (access(path, X_OK) == 0) return !spim_path_is_folder(path);
    if (spim_is_system_error(errno)) spim_error_set_system(NULL, "examine", path);
    return false;
}

bool spim_program_exists(const char *name)
{
    if (strchr(name, '/')) return is_program(name);
    const char *folder = spim_os_variable("PATH") ? spim_os_variable("PATH") : "/bin:/usr/bin";
    for (;; folder++) {
        char path[4096];
        int length = (int)strcspn(folder, ":");
        spim_format(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (is_program(path)) return true;
        folder += length;
        if (!*folder) return false;
    }
}

/* Returns an errno value. */
static int spawn(const char *const *words, int input, spim_process *process)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    int code = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO && !code; stream++)
        code = posix_spawn_file_actions_adddup2(
            &actions, stream == STDIN_FILENO ? input : fileno(process->printed), stream);
    if (!code)
        code = posix_spawnp(&process->id, words[0], &actions, &attributes, (char *const *)words,
                            environ);
    if (code) process->id = 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

spim_status spim_process_start(const char *const *words, spim_process **out, spim_error *err)
{
    spim_process *process = *out = calloc(1, sizeof *process);
    if (!process) return spim_fail_memory(err, "a process");
    spim_format(process->name, sizeof process->name, "%s", spim_path_name(words[0]));
    int ends[2] = {-1, -1}, code;
    process->printed = tmpfile();
    if (process->printed && !socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
        fcntl(fileno(process->printed), F_SETFD, FD_CLOEXEC);
        setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){INPUT_BUFFER_BYTES}, sizeof(int));
        code = spawn(words, ends[1], process);
        close(ends[1]);
    } else {
        code = errno;
    }
    process->input = ends[0];
    if (process->id) return SPIM_OK;
    spim_process_destroy(process);
    *out = NULL;
    errno = code;
    return spim_fail_system(err, "start", words[0]);
}

spim_status spim_process_feed(spim_process *process, const void *data, size_t bytes,
                              spim_error *err)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t sent = send(process->input, (const char *)data + done, bytes - done, MSG_NOSIGNAL);
        if (sent < 0 && (errno == EPIPE || errno == ECONNRESET))
            return spim_fail(err, SPIM_ERR_IO, "%s stopped reading", process->name);
        if (sent < 0 && errno != EINTR) return spim_fail_system(err, "write to", process->name);
        if (sent > 0) done += (size_t)sent;
    }
    return SPIM_OK;
}

spim_status spim_process_wait(spim_process *process, spim_progress progress, int *exit_status,
                              spim_error *err)
{
    shutdown(process->input, SHUT_WR);
    int how = 0; /* stays so if the caller ignores SIGCHLD, and the status is lost */
    while (waitpid(process->id, &how, WNOHANG) == 0) {
        SPIM_TRY(spim_progress_report(progress, 0, err));
        nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
    }
    process->id = 0;
    *exit_status = WIFSIGNALED(how) ? SIGNALLED + WTERMSIG(how) : WEXITSTATUS(how);
    return SPIM_OK;
}

void spim_process_printed(const spim_process *process, char *text, size_t size)
{
    ssize_t length = pread(fileno(process->printed), text, size - 1, 0);
    text[length > 0 ? length : 0] = '\0';
}

void spim_process_stop(spim_process *process)
{
    if (!process || !process->id) return;
    kill(-process->id, SIGKILL);
    shutdown(process->input, SHUT_WR);
    while (waitpid(process->id, NULL, 0) < 0 && errno == EINTR) continue;
    process->id = 0;
}

void spim_process_destroy(spim_process *process)
{
    if (!process) return;
    spim_process_stop(process);
    if (process->input >= 0) close(process->input);
    if (process->printed) (void)fclose(process->printed);
    free(process);
}
