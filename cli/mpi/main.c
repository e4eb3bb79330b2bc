/* spimray-mpi: `render` and `movie`, shared among the ranks of an MPI job. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "ranks.h"

static mpi_place place;
static bool has_started; /* so that a failure may be this rank's alone */

/* The ranks of a node take its usable GPUs in turn. `index` stays empty if there is none. */
static spim_status choose_gpu(spim_context *ctx, char index[16], spim_error *err)
{
    spim_device_list *list;
    spim_status status = spim_device_list_create(ctx, &list, err);
    int gpus[64], count = 0;
    const spim_device_info *device;
    for (int i = 0; !status && count < 64 && (device = spim_device_list_at(list, i)); i++)
        if (device->type == SPIM_DEVICE_GPU && !device->problem) gpus[count++] = device->index;
    if (count) (void)snprintf(index, 16, "%d", gpus[place.rank_on_node % count]);
    spim_device_list_destroy(list);
    return status;
}

static spim_status share_bricks(const cli_command *command, const cli_arguments *arguments,
                                spim_context *ctx, spim_error *err)
{
    spim_team team = ranks_team(place);
    if (place.rank) { /* it writes nothing, so it may end at once */
        (void)signal(SIGINT, SIG_DFL);
        (void)signal(SIGTERM, SIG_DFL);
        return spim_team_serve(ctx, &team, err);
    }
    spim_status status = spim_team_lead(ctx, &team, err);
    if (!status) status = command->run(arguments, ctx, err);
    return status ? status : spim_team_dismiss(ctx, err);
}

static spim_status share(cli_arguments *arguments, spim_context *given, spim_error *err)
{
    const char *wish = cli_value(arguments, "device"), *exact = cli_value(arguments, "exact");
    if (!wish) wish = getenv("SPIMRAY_DEVICE");
    char index[16] = "";
    spim_status status =
        !wish || !*wish || !strcmp(wish, "gpu") ? choose_gpu(given, index, err) : SPIM_OK;
    if (*index) cli_override(arguments, "device", index);

    bool is_movie = strcmp(arguments->command->name, "movie") == 0;
    spim_context *ctx = NULL;
    if (!status) status = cli_context(arguments, &ctx, err);
    if (!status && is_movie && !(exact && strcmp(exact, "false") != 0))
        status = ranks_share_frames(place, arguments, ctx, err);
    else if (!status)
        status = share_bricks(is_movie ? &cli_movie : &cli_render, arguments, ctx, err);
    spim_context_destroy(ctx);
    return status;
}

static spim_status run_shared(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    if (cli_value(arguments, "shard"))
        return cli_usage_error(err, "option 'shard': the ranks are the shards; leave it out");
    has_started = true;
    if (place.rank && !cli_value(arguments, "verbose")) cli_terminal_silence();
    cli_arguments own = *arguments;
    own.settings = calloc((size_t)own.setting_count + SPARE_SETTINGS, sizeof *own.settings);
    if (!own.settings) return cli_out_of_memory(err);
    memcpy(own.settings, arguments->settings, (size_t)own.setting_count * sizeof *own.settings);
    spim_status status = share(&own, ctx, err);
    free(own.settings);
    return status;
}

static spim_status run(int count, char **words, spim_error *err)
{
    const char *name = count ? words[0] : "";
    if (strcmp(name, "--version") == 0) {
        printf("spimray-mpi %s\n", spim_version());
        return SPIM_OK;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        puts("usage: mpirun -n N --bind-to none spimray-mpi render|movie IN... [OPTION...]\n\n"
             "Takes the options of 'spimray render' and 'spimray movie'. The ranks share the "
             "voxels\n"
             "of a picture, at full resolution, or the frames of a movie; with --exact, its "
             "voxels.");
        return SPIM_OK;
    }
    if (strcmp(name, "render") != 0 && strcmp(name, "movie") != 0)
        return cli_usage_error(err,
                               "the command must be render or movie; see 'spimray-mpi --help'");
    cli_command command = strcmp(name, "render") == 0 ? cli_render : cli_movie;
    command.run = run_shared;
    return cli_run(&command, count - 1, words + 1, err);
}

int main(int argc, char **argv)
{
    place = ranks_begin(&argc, &argv);
    if (place.rank && !freopen("/dev/null", "w", stdout)) return EXIT_FAILURE;
    spim_error err, named;
    spim_status status = run(argc - 1, argv + 1, &err);
    if (status && cli_interrupted(NULL)) status = cli_fail(&err, SPIM_ERR_CANCELLED, "interrupted");
    if (status && has_started && place.size > 1) {
        cli_set_error(&named, status, "rank %d: %s", place.rank, err.message);
        ranks_abort(cli_exit_status(status, &named));
    }
    int exit_status = place.rank ? 0 : cli_exit_status(status, &err);
    ranks_end();
    return exit_status;
}
