/* Opening an input, or another series or level of one that is open. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/abi.h"
#include "base/error_scope.h"
#include "compute/context.h"
#include "formats/format.h"
#include "os/path.h"
#include "os/privacy.h"
#include "source/demo.h"
#include "source/fusion/fusion.h"

bool spim_path_is_built_in(const char *path)
{
    return strcmp(path, SPIM_DEMO_PATH) == 0;
}

static spim_status check_part(const char *path, const char *what, int index, int64_t count,
                              spim_error *err)
{
    if (index >= 0 && index < count) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "'%s' has no %s %d; it has %" PRId64 ", counted from 0", path, what, index,
                     count);
}

spim_status spim_check_series(const spim_open_request *request, int64_t count, spim_error *err)
{
    return check_part(request->path, "series", request->series, count, err);
}

spim_status spim_check_level(const spim_open_request *request, int64_t count, spim_error *err)
{
    return check_part(request->path, "level", request->level, count, err);
}

spim_status spim_check_host(const spim_open_request *request, const char *place, spim_error *err)
{
    if (!request->input->stays_local || !spim_path_is_url(place)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "'%s' reads from the host %s; if you trust it, give --allow-network",
                     request->path, spim_url_host(place).text);
}

void spim_warn_cut_short(const spim_open_request *request, spim_axes promised, spim_axes held)
{
    const struct {
        const char *name;
        int64_t promised, held;
    } axes[] = {{"time points", promised.t, held.t},
                {"channels", promised.c, held.c},
                {"planes", promised.z, held.z}};
    char parts[256] = "";
    size_t used = 0;
    for (int i = 0; i < SPIM_COUNT(axes); i++)
        if (axes[i].held < axes[i].promised)
            used +=
                spim_format(parts + used, sizeof parts - used, "%s%" PRId64 " of %" PRId64 " %s",
                            used ? " and " : "", axes[i].held, axes[i].promised, axes[i].name);
    if (used)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' is truncated or was cut short: opening the first %s, as the rest is missing "
                 "or incomplete",
                 request->path, parts);
}

spim_status spim_input_begin_state(spim_shared_input *input, size_t bytes,
                                   void (*release)(void *state), spim_error *err)
{
    input->state = calloc(1, bytes);
    input->release = release;
    return input->state ? SPIM_OK : spim_fail_memory(err, "an input");
}

static void destroy_input(spim_container *container)
{
    spim_shared_input *input = (spim_shared_input *)container;
    if (input->state) input->release(input->state);
    spim_cache_clear(&input->cache);
    spim_lock_destroy(&input->opening);
    spim_names_clear(&container->files);
    char *texts[] = {input->given,      input->path,    input->pattern,
                     input->input_axes, input->dataset, input->raw};
    for (int i = 0; i < SPIM_COUNT(texts); i++) free(texts[i]);
    free(input);
}

static bool keep_text(char **own, const char *text)
{
    *own = text ? spim_text_copy(text) : NULL;
    return *own || !text;
}

spim_shared_input *spim_input_create(spim_interrupt interrupt, const char *path,
                                     const spim_open_params *p)
{
    spim_shared_input *input = calloc(1, sizeof *input);
    if (!input) return NULL;
    input->container = (spim_container){.holders = 1, .destroy = destroy_input};
    input->stays_local = p->stays_local;
    input->interrupt = interrupt;
    spim_cache_init(&input->cache);
    spim_lock_init(&input->opening);
    input->path = spim_path_trimmed(path);
    if (input->path && keep_text(&input->given, path) && keep_text(&input->pattern, p->pattern) &&
        keep_text(&input->input_axes, p->input_axes) && keep_text(&input->dataset, p->dataset) &&
        keep_text(&input->raw, p->raw))
        return input;
    destroy_input(&input->container);
    return NULL;
}

static void warn_of_idle_options(const spim_shared_input *input, spim_logger *logger)
{
    const char *const names[] = {"pattern", "input-axes", "dataset"};
    const char *const values[] = {input->pattern, input->input_axes, input->dataset};
    for (int i = 0; i < SPIM_COUNT(names); i++)
        if (values[i] && !(input->row->takes >> i & 1))
            spim_log(logger, SPIM_LOG_WARNING, "--%s has no effect on '%s', which is read as %s",
                     names[i], input->path, input->row->name);
}

static spim_status check_placements(const spim_source *source, spim_error *err)
{
    const spim_axes shape = source->info.shape;
    for (int64_t i = 0; i < (source->placements ? shape.t * shape.c : 1); i++)
        if (!spim_is_within_reach(spim_source_placement(source, i / shape.c, i % shape.c)) ||
            spim_vec_length(source->series_zero) > SPIM_REACH_UM)
            return spim_fail(
                err, SPIM_ERR_FORMAT,
                "'%s' places its voxels beyond 1e15 µm, or scales them to more than that or "
                "to nothing; check its registrations, scales and translations",
                source->name);
    return SPIM_OK;
}

spim_status spim_input_open_part(spim_logger *logger, spim_shared_input *input, int series,
                                 int level, spim_source **out, spim_error *err)
{
    const spim_open_request request = {input->path, series, level, logger, input};
    spim_source *source = NULL;
    spim_lock_take(&input->opening);
    spim_status status = SPIM_IN_ERROR_SCOPE(input->row->open(&request, &source, err), err);
    spim_lock_give(&input->opening);
    if (!status) {
        input->container.holders++;
        source->container = &input->container;
        source->opened_as = *SPIM_OPEN_PARAMS(.series = series, level, input->pattern,
                                              input->input_axes, input->dataset, input->raw);
        if (!keep_text(&source->path, input->given)) status = spim_fail_memory(err, "a path");
    }
    if (!status) status = spim_check_series(&request, source->info.series_count, err);
    if (!status) status = spim_check_level(&request, source->info.level_count, err);
    if (!status) status = check_placements(source, err);
    if (status)
        spim_source_destroy(source);
    else
        *out = source;
    return status;
}

static spim_status open_demo(const spim_open_request *request, spim_source **out, spim_error *err)
{
    (void)request;
    return spim_demo_open(out, err);
}

static spim_status open_first_part(spim_logger *logger, spim_shared_input *input, int series,
                                   int level, spim_source **out, spim_error *err)
{
    if (!input->row) SPIM_TRY(SPIM_IN_ERROR_SCOPE(spim_format_choose(input, err), err));
    SPIM_TRY(spim_names_add(&input->container.files, input->path, err));
    return spim_input_open_part(logger, input, series, level, out, err);
}

spim_status spim_source_open_within(const spim_shared_input *outer, const char *path, int series,
                                    int level, spim_logger *logger, spim_source **out,
                                    spim_error *err)
{
    *out = NULL;
    spim_shared_input *input =
        spim_input_create(outer->interrupt, path,
                          SPIM_OPEN_PARAMS(.input_axes = outer->input_axes, outer->dataset,
                                           outer->raw, outer->stays_local));
    if (!input) return spim_fail_memory(err, "an input");
    input->is_in_folder = true;
    const spim_status status = open_first_part(logger, input, series, level, out, err);
    spim_container_release(&input->container);
    return status;
}

spim_status spim_source_open_listed(spim_shared_input *outer, const char *path,
                                    const spim_source *sibling, const int part[2],
                                    spim_logger *logger, spim_source **out, spim_error *err)
{
    *out = NULL;
    if (sibling)
        return spim_input_open_part(logger, (spim_shared_input *)sibling->container, part[0],
                                    part[1], out, err);
    spim_shared_input *input =
        spim_input_create(outer->interrupt, path,
                          SPIM_OPEN_PARAMS(.pattern = outer->pattern, outer->input_axes,
                                           outer->dataset ? outer->dataset : outer->listed_dataset,
                                           outer->raw, outer->stays_local));
    if (!input) return spim_fail_memory(err, "an input");
    input->is_listed = true;
    spim_cache_share(&input->cache, &outer->cache);
    const spim_status status = open_first_part(logger, input, part[0], part[1], out, err);
    spim_container_release(&input->container);
    return status;
}

/* For the first of several. */
static spim_status tell_of_series(const spim_shared_input *input, spim_source *source,
                                  spim_logger *logger, spim_error *err)
{
    if (source->is_tile) return SPIM_OK;
    if (input->may_be_tiled) SPIM_TRY(spim_series_are_tiles(source, &source->is_tile, err));
    spim_log(logger, SPIM_LOG_NOTE, "'%s' holds %d series%s", input->path,
             source->info.series_count,
             source->is_tile ? ", tiles at their stage positions, which are shown together unless "
                               "--series picks one"
                             : " (positions, views or images), which --series counts from 0");
    return SPIM_OK;
}

spim_status spim_source_open(spim_context *ctx, const char *path, const spim_open_params *params,
                             spim_source **out, spim_error *err)
{
    static const spim_format_row demo = {.name = "the built-in specimen", .open = open_demo};
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(ctx, err);
    SPIM_REQUIRE(path, err);
    spim_open_params p;
    SPIM_TRY(spim_params_read(&p, sizeof p, params, err));
    spim_shared_input *input = spim_input_create(ctx->interrupt, path, &p);
    if (!input) return spim_fail_memory(err, "an input");

    if (spim_path_is_built_in(path)) input->row = &demo;
    spim_status status = open_first_part(&ctx->logger, input, p.series, p.level, out, err);
    if (!status) warn_of_idle_options(input, &ctx->logger);
    if (!status && (*out)->info.series_count > 1 && p.series == 0)
        status = tell_of_series(input, *out, &ctx->logger, err);
    if (status) {
        spim_source_destroy(*out);
        *out = NULL;
    }
    spim_container_release(&input->container);
    return status;
}

static spim_status open_fused_level(spim_context *ctx, const spim_source *fused, int level,
                                    spim_source **out, spim_error *err)
{
    spim_source **parts = calloc((size_t)fused->part_count, sizeof(void *));
    if (!parts) return spim_fail_memory(err, "the tiles");
    spim_status status = SPIM_OK;
    for (int64_t i = 0; i < fused->part_count && !status; i++)
        status = spim_input_open_part(&ctx->logger, (spim_shared_input *)fused->parts[i]->container,
                                      fused->parts[i]->opened_as.series, level, &parts[i], err);
    if (!status) status = spim_source_fused_like(fused, parts, &ctx->logger, out, err);
    for (int64_t i = 0; i < fused->part_count; i++) spim_source_destroy(parts[i]);
    free(parts);
    return status;
}

spim_status spim_source_open_beside(spim_context *ctx, const spim_source *source, int series,
                                    int level, spim_source **out, spim_error *err)
{
    *out = NULL;
    if (source->parts && source->info.level_count > 1)
        return open_fused_level(ctx, source, level, out, err);
    if (!source->container)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "'%s' has no other series or level", source->name);
    return spim_input_open_part(&ctx->logger, (spim_shared_input *)source->container, series, level,
                                out, err);
}
