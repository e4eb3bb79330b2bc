/* spimray info */
#include <math.h>
#include <stdlib.h>

#include "cli.h"

typedef struct {
    spim_source *source;
    const spim_source_info *info;
    int64_t time;
    spim_stats *stats; /* one for each channel; NULL if they are not wanted */
} description;

static json_t *number_json(double number)
{
    if (!isfinite(number)) return json_null();
    bool whole = number == floor(number) && fabs(number) < 9e18;
    return whole ? json_integer((json_int_t)number) : json_real(number);
}

static json_t *stated_json(double number)
{
    return number > 0 ? json_real(number) : json_null();
}

static bool is_stated(const double size[3])
{
    return size[0] > 0 || size[1] > 0 || size[2] > 0;
}

static json_t *voxel_size_json(const double size[3])
{
    if (!is_stated(size)) return json_null();
    return json_pack("[o, o, o]", stated_json(size[0]), stated_json(size[1]), stated_json(size[2]));
}

static json_t *origin_json(const double origin[3])
{
    return isnan(origin[0]) ? json_null() : json_pack("[f, f, f]", origin[0], origin[1], origin[2]);
}

/* Whether the interval alone gives every time. */
static bool has_even_times(const spim_source *source)
{
    const spim_source_info *info = spim_source_describe(source);
    for (int64_t t = 1; t < info->shape.t && !isnan(spim_source_time(source, 0)); t++)
        if (spim_source_time(source, t) != (double)t * info->time_interval_s) return false;
    return true;
}

/* Without the rounding error of a difference. */
static double time_of(const spim_source *source, int64_t time)
{
    return round(spim_source_time(source, time) * 1e9) / 1e9;
}

static json_t *times_json(const description *file)
{
    if (has_even_times(file->source)) return json_null();
    json_t *times = json_array();
    for (int64_t t = 0; t < file->info->shape.t; t++)
        times = cli_json_appended(times, number_json(time_of(file->source, t)));
    return times;
}

static spim_status print_as_json(const description *file, spim_error *err)
{
    const spim_source_info *info = file->info;
    json_t *channels = json_array(), *stats = file->stats ? json_array() : NULL;
    for (int64_t c = 0; c < info->shape.c; c++) {
        const spim_channel_info *channel = spim_source_channel(file->source, c);
        channels = cli_json_appended(
            channels, json_pack("{s:s, s:s?}", "name", channel->name, "color", channel->color));
        if (stats)
            stats = cli_json_appended(stats, json_pack("{s:o, s:o, s:o}", "min",
                                                       number_json(file->stats[c].min), "max",
                                                       number_json(file->stats[c].max), "sum",
                                                       number_json(file->stats[c].sum)));
    }
    if (file->stats && !stats) {
        json_decref(channels);
        return cli_out_of_memory(err);
    }
    json_t *shape = json_pack("{s:I, s:I, s:I, s:I, s:I}", "t", (json_int_t)info->shape.t, "c",
                              (json_int_t)info->shape.c, "z", (json_int_t)info->shape.z, "y",
                              (json_int_t)info->shape.y, "x", (json_int_t)info->shape.x);
    return cli_print_json(json_pack("{s:s, s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:i, s:i, s:o*}",
                                    "format", info->format, "shape", shape, "dtype",
                                    spim_dtype_name(info->dtype), "voxel_size_um",
                                    voxel_size_json(info->voxel_size_um), "origin_um",
                                    origin_json(info->origin_um), "time_interval_s",
                                    stated_json(info->time_interval_s), "times_s", times_json(file),
                                    "channels", channels, "levels", info->level_count, "series",
                                    info->series_count, "stats", stats),
                          err);
}

static void print_voxel_size(const double size[3])
{
    if (!is_stated(size))
        printf("  voxel size   not stated\n");
    else if ((size[0] == 0) != (size[1] == 0))
        printf("  voxel size   %.7g x %.7g x %.7g µm, where 0 is not stated\n", size[0], size[1],
               size[2]);
    else if (size[0] == 0)
        printf("  voxel size   %.7g µm along z; x and y are not stated\n", size[2]);
    else if (size[2] == 0)
        printf("  voxel size   %.7g x %.7g µm; z is not stated\n", size[0], size[1]);
    else
        printf("  voxel size   %.7g x %.7g x %.7g µm\n", size[0], size[1], size[2]);
}

/* A long list is shown by its two ends. */
static void print_times(const description *file)
{
    enum { SHOWN_AT_AN_END = 5 };
    const int64_t count = file->info->shape.t;
    printf("  time points  %lld", (long long)count);
    if (has_even_times(file->source)) {
        if (count > 1 && file->info->time_interval_s > 0)
            printf(", %.7g s apart", file->info->time_interval_s);
        printf("\n");
        return;
    }
    for (int64_t t = 0; t < count; t++) {
        const bool skips = t == SHOWN_AT_AN_END && t < count - SHOWN_AT_AN_END;
        if (skips) t = count - SHOWN_AT_AN_END;
        printf("%s%.10g", t ? (skips ? ", ..., " : ", ") : ", at ", time_of(file->source, t));
    }
    printf(" s\n");
}

static void print_as_text(const description *file)
{
    const spim_source_info *info = file->info;
    const spim_axes *shape = &info->shape;
    printf("%s\n  format       %s\n", info->name, info->format);
    printf("  size         %lld x %lld x %lld voxels (x, y, z), %s, ", (long long)shape->x,
           (long long)shape->y, (long long)shape->z, spim_dtype_name(info->dtype));
    cli_print_bytes((double)(shape->x * shape->y * shape->z) *
                    (double)spim_dtype_size(info->dtype));
    printf(" a volume\n");
    print_voxel_size(info->voxel_size_um);
    if (!isnan(info->origin_um[0]))
        printf("  origin       %.10g, %.10g, %.10g µm\n", info->origin_um[0], info->origin_um[1],
               info->origin_um[2]);
    print_times(file);
    if (info->series_count > 1) printf("  series       %d\n", info->series_count);
    if (info->level_count > 1) printf("  levels       %d\n", info->level_count);
    for (int64_t c = 0; c < shape->c; c++) {
        const spim_channel_info *channel = spim_source_channel(file->source, c);
        printf("  channel %-4lld %s%s%s", (long long)c, channel->name, channel->color ? ", " : "",
               channel->color ? channel->color : "");
        if (file->stats)
            printf(": min %.10g, max %.10g, sum %.15g", file->stats[c].min, file->stats[c].max,
                   file->stats[c].sum);
        printf("\n");
    }
}

static spim_status gather_stats(description *file, spim_error *err)
{
    file->stats = calloc((size_t)file->info->shape.c, sizeof *file->stats);
    if (!file->stats) return cli_out_of_memory(err);
    spim_status status = SPIM_OK;
    for (int64_t c = 0; c < file->info->shape.c && !status; c++) {
        file->stats[c].struct_size = sizeof *file->stats;
        status = spim_source_stats(
            file->source,
            SPIM_READ_PARAMS(.time = file->time, .channel = c, .progress = cli_progress),
            &file->stats[c], err);
    }
    cli_terminal_end();
    return status;
}

/* 0 for "all". */
static int option_number(const spim_scene *scene, const char *name)
{
    double number = 0;
    size_t count;
    spim_scene_get_numbers(scene, name, &number, 1, &count, NULL);
    return isnan(number) ? 0 : (int)number;
}

static spim_status info(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    if (arguments->input_count > 1)
        return cli_usage_error(err, "'spimray info' takes one input, but got %d",
                               arguments->input_count);
    description file = {0};
    spim_scene *scene;
    spim_status status = cli_scene(arguments, &scene, err);
    if (status) goto done;
    /* It describes one tile of a mosaic. */
    if (!option_number(scene, "series")) status = spim_scene_set(scene, "series", "0", err);
    if (!status) status = spim_scene_open(ctx, scene, 0, &file.source, err);
    if (status) goto done;
    file.info = spim_source_describe(file.source);
    file.time = option_number(scene, "time");
    if (cli_value(arguments, "stats")) status = gather_stats(&file, err);
    if (status) goto done;

    if (cli_value(arguments, "json"))
        status = print_as_json(&file, err);
    else
        print_as_text(&file);
done:
    free(file.stats);
    spim_source_destroy(file.source);
    spim_scene_destroy(scene);
    return status;
}

const cli_command cli_info = {
    .name = "info",
    .operands = "IN [--json] [--stats]",
    .summary = "Say what a file holds",
    .example = "spimray info stack.tif --stats",
    .flags = {{"json", NULL, "Print it as JSON", 0},
              {"stats", NULL, "Read one time point, and add each channel's min, max and sum", 0}},
    .scene_options = (const char *const[]){"time", "series", "level", "voxel-size", "filter",
                                           "pattern", "input-axes", "dataset", "raw", NULL},
    .uses_device = true,
    .run = info,
};
