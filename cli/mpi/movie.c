/* A movie whose frames the ranks share. For a video, they meet as PNGs in a folder beside it. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "ranks.h"

static bool is_video(const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot &&
           (!strcasecmp(dot, ".mp4") || !strcasecmp(dot, ".webm") || !strcasecmp(dot, ".gif"));
}

static void remove_folder(const char *path)
{
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder) closedir(folder);
    rmdir(path);
}

/* Its name ends in a slash. */
static spim_status make_folder(mpi_place place, const char *video, char folder[PATH_MAX],
                               spim_error *err)
{
    const char *slash = strrchr(video, '/');
    int length = snprintf(folder, PATH_MAX - 1, "%.*sspimray-frames-XXXXXX",
                          slash ? (int)(slash + 1 - video) : 0, video);
    if (!place.rank && !mkdtemp(folder))
        return cli_fail(err, SPIM_ERR_IO, "cannot write beside '%s': %s", video, strerror(errno));
    if (length < PATH_MAX - 1) memcpy(folder + length, "/", 2);
    return ranks_hear_first(folder, PATH_MAX) ? SPIM_OK : SPIM_ERR_CANCELLED;
}

static spim_status encode(spim_context *ctx, const char *folder, const spim_encode_params *params,
                          spim_error *err)
{
    spim_status status = spim_encode(ctx, folder, params, err);
    if (status && status != SPIM_ERR_CANCELLED)
        (void)fprintf(stderr, "spimray: the frames stay in '%s', for 'spimray encode'\n", folder);
    else
        remove_folder(folder);
    return status;
}

spim_status ranks_share_frames(mpi_place place, cli_arguments *arguments, spim_context *ctx,
                               spim_error *err)
{
    const char *output = cli_value(arguments, "output");
    char shard[32], folder[PATH_MAX];
    (void)snprintf(shard, sizeof shard, "%d/%d", place.rank, place.size);
    cli_override(arguments, "shard", shard);
    if (place.rank) cli_override(arguments, "report", NULL);
    /* `movie` itself refuses to resume a video. */
    if (!is_video(output) || cli_value(arguments, "resume"))
        return cli_movie.run(arguments, ctx, err);

    /* The other ranks wait for the folder's name, and so for the check. */
    spim_encode_params *video = SPIM_ENCODE_PARAMS(.output = output, .progress = cli_progress);
    spim_status status = cli_fps(arguments, &video->fps, err);
    if (!status && !place.rank) status = spim_encode_check(video, err);
    if (!status) status = make_folder(place, output, folder, err);
    if (status) return status;
    cli_override(arguments, "output", folder);
    status = cli_movie.run(arguments, ctx, err);
    if (!status && !ranks_meet()) status = SPIM_ERR_CANCELLED;
    if (status) remove_folder(folder);
    return status || place.rank ? status : encode(ctx, folder, video, err);
}
