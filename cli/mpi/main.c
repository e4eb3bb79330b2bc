/* spimray-mpi: commands that are shared among the ranks of an MPI job. */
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

static spim_status share_picture(const cli_command *command, cli_arguments *arguments,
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

static spim_status share_movie(const cli_command *command, cli_arguments *arguments,
                               spim_context *ctx, spim_error *err)
{
    const char *exact = cli_value(arguments, "exact");
    return exact && strcmp(exact, "false") != 0 ? share_picture(command, arguments, ctx, err)
                                                : ranks_share_frames(place, arguments, ctx, err);
}

static spim_status share_volume(const cli_command *command, cli_arguments *arguments,
                                spim_context *ctx, spim_error *err)
{
    const spim_team team = ranks_team(place);
    const spim_status status = spim_team_join(ctx, &team, err);
    return status ? status : command->run(arguments, ctx, err);
}

static const struct {
    const cli_command *command;
    spim_status (*share)(const cli_command *command, cli_arguments *arguments, spim_context *ctx,
                         spim_error *err);
} rows[] = {{&cli_render, share_picture}, {&cli_movie, share_movie},   {&cli_convert, share_volume},
            {&cli_filter, share_volume},  {&cli_stitch, share_volume}, {0}};

static int row_of(const char *name)
{
    int row = 0;
    while (rows[row].command && strcmp(rows[row].command->name, name) != 0) row++;
    return row;
}

static spim_status share(cli_arguments *arguments, spim_context *given, spim_error *err)
{
    const int row = row_of(arguments->command->name);
    const char *wish = cli_value(arguments, "device");
    if (!wish) wish = getenv("SPIMRAY_DEVICE");
    const bool computes = rows[row].command != &cli_convert || cli_value(arguments, "filter") ||
                          cli_value(arguments, "pipeline");
    char index[16] = "";
    spim_status status = computes && (!wish || !*wish || !strcmp(wish, "gpu"))
                             ? choose_gpu(given, index, err)
                             : SPIM_OK;
    if (*index) cli_override(arguments, "device", index);

    spim_context *ctx = NULL;
    if (!status) status = cli_context(arguments, &ctx, err);
    if (!status) status = rows[row].share(rows[row].command, arguments, ctx, err);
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
        puts("usage: mpirun -n N --bind-to none spimray-mpi COMMAND IN... [OPTION...]\n\n"
             "Each command takes the options that it has in 'spimray'. The ranks share:\n"
             "  render           the voxels of a picture, at full resolution\n"
             "  movie            the frames; with --exact, the voxels\n"
             "  convert, filter  the chunks of an .ome.zarr; rank 0 writes any other output\n"
             "  stitch           the links between tiles, and then likewise");
        return SPIM_OK;
    }
    if (!rows[row_of(name)].command)
        return cli_usage_error(err, "the command must be render, movie, convert, filter or stitch; "
                                    "see 'spimray-mpi --help'");
    cli_command command = *rows[row_of(name)].command;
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
