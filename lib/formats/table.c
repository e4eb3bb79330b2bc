/* The formats that can be read, and the choice among them by a file's content. */
#include <string.h>

#include "base/abi.h"
#include "base/file.h"
#include "base/text.h"
#include "compute/context.h"
#include "formats/format.h"
#include "formats/png.h"
#include "source/demo.h"

static const spim_format_row *const formats[] = {&spim_format_tiff};

bool spim_path_is_built_in(const char *path)
{
    return strcmp(path, SPIM_DEMO_PATH) == 0;
}

static spim_status open_file(const spim_open_request *request, spim_source **out, spim_error *err)
{
    unsigned char head[SPIM_PROBE_BYTES] = {0};
    spim_file *file;
    SPIM_TRY(spim_file_open(request->path, &file, err));
    spim_status status = spim_file_read(file, 0, head, spim_size_min(sizeof head, file->size), err);
    spim_file_close(file);
    if (status) return status;

    char names[256] = "";
    for (int i = 0; i < SPIM_COUNT(formats); i++) {
        if (formats[i]->probe(head)) return formats[i]->open(request, out, err);
        spim_format(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? " or " : "",
                    formats[i]->name);
    }
    bool may_be_scene = spim_png_probe(head, sizeof head) || head[0] == '{';
    return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is not a %s file; %s", request->path, names,
                     may_be_scene ? "if it holds a scene, open it with --scene"
                                  : "convert it first, for example with Fiji");
}

static spim_status check_part(const char *path, const char *what, int index, int count,
                              spim_error *err)
{
    if (index >= 0 && index < count) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT, "'%s' has no %s %d; it has %d, counted from 0", path,
                     what, index, count);
}

spim_status spim_source_open(spim_context *ctx, const char *path, const spim_open_params *params,
                             spim_source **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(ctx, err);
    SPIM_REQUIRE(path, err);
    spim_open_params p;
    SPIM_TRY(spim_params_read(&p, sizeof p, params, err));

    spim_open_request request = {path, p.series, p.level, &ctx->logger};
    spim_source *source;
    SPIM_TRY(spim_path_is_built_in(path) ? spim_demo_open(&source, err)
                                         : open_file(&request, &source, err));
    source->path = spim_text_copy(path);
    source->opened_as = (spim_open_params){sizeof p, p.series, p.level};
    spim_status status = source->path ? SPIM_OK : spim_fail_memory(err, "a path");
    if (!status) status = check_part(path, "series", p.series, source->info.series_count, err);
    if (!status) status = check_part(path, "level", p.level, source->info.level_count, err);
    if (status)
        spim_source_destroy(source);
    else
        *out = source;
    return status;
}

spim_status spim_source_open_beside(spim_context *ctx, const spim_source *source, int series,
                                    int level, spim_source **out, spim_error *err)
{
    return spim_source_open(ctx, source->path, SPIM_OPEN_PARAMS(.series = series, .level = level),
                            out, err);
}
