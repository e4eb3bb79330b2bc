/* A compiler can be neither interrupted nor shared. So other processes run it, at the lowest
 * priority, and leave their work in the driver's cache. */
#include "warm_up.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

extern const unsigned char embedded_warm_up_sh[];

static pid_t start(const char *device, spim_dtype dtype, int channels)
{
    char own[PATH_MAX] = "", list[] = "0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0";
    if (readlink("/proc/self/exe", own, sizeof own - 1) <= 0) return 0;
    if (2 * channels < (int)sizeof list) list[2 * channels - 1] = '\0';
    char cast[32];
    (void)snprintf(cast, sizeof cast, "cast:type=%s", spim_dtype_name(dtype));
    const char *script = (const char *)embedded_warm_up_sh;
    const char *words[] = {"sh",   "-c", script, "sh",         dirname(own), "3", "--device",
                           device, "-f", cast,   "--channels", list,         NULL};
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
    pid_t process = 0;
    const int problem = posix_spawnp(&process, "sh", &files, NULL, (char **)words, environ);
    posix_spawn_file_actions_destroy(&files);
    return problem ? 0 : process;
}

void warm_up_for(warm_up *w, const facts *f)
{
    if (w->process && !waitpid(w->process, NULL, WNOHANG)) return;
    w->process = 0;
    if (!f->frame) return;
    const spim_frame_info *info = spim_frame_describe(f->frame);
    const spim_dtype dtype = facts_channel(f, 0)->dtype;
    if (dtype == w->dtype && info->channels == w->channels) return;
    *w = (warm_up){start(info->device, dtype, info->channels), dtype, info->channels};
}
