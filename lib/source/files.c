#include "source/files.h"

#include "base/error_scope.h"
#include "os/path.h"

static bool would_replace(const char *output, const char *input)
{
    return spim_path_same_file(output, input) || spim_path_is_within(input, output);
}

/* The series of one file know the same files, so one of them tells all. */
static const spim_source *part_of_other_files(const spim_source *fused, int64_t index)
{
    const spim_source *part = fused->parts[index];
    const bool is_known =
        index && part->container && !part->operand && part->container == fused->parts[0]->container;
    return is_known ? NULL : part;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as operands are nested */
static bool depends_on(const spim_source *source, const char *path)
{
    const bool exists = source && spim_path_exists(path);
    for (; source; source = source->input) {
        const spim_container *container = source->container;
        if (depends_on(source->operand, path) || depends_on(source->last_operand, path))
            return true;
        for (int64_t i = 0; i < source->part_count; i++)
            if (depends_on(part_of_other_files(source, i), path)) return true;
        if (!source->path) continue;
        if (would_replace(path, source->path)) return true;
        if (!container) continue;
        for (int64_t i = 0; container->is_tree && i < container->files.count; i++)
            if (spim_path_is_within(path, container->files.items[i])) return true;
        for (int64_t i = 0; exists && i < container->files.count; i++)
            if (would_replace(path, container->files.items[i])) return true;
    }
    return false;
}

static spim_status guard(const spim_source *source, const char *path, spim_error *err)
{
    if (!depends_on(source, path)) return SPIM_OK;
    return spim_fail(
        err, SPIM_ERR_ARGUMENT,
        "cannot write '%s': it is an input, or part of one; choose another output name", path);
}

spim_status spim_source_guard(const spim_source *source, const char *path, spim_error *err)
{
    return SPIM_IN_ERROR_SCOPE(guard(source, path, err), err);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as operands are nested */
spim_status spim_source_last_change(const spim_source *source, spim_change *latest,
                                    spim_progress progress, spim_error *err)
{
    for (; source; source = source->input) {
        const spim_container *container = source->container;
        for (int64_t i = 0; container && i < container->files.count; i++)
            if (container->is_tree)
                SPIM_TRY(spim_change_of_tree(latest, container->files.items[i], progress, err));
            else
                spim_change_of_file(latest, container->files.items[i]);
        SPIM_TRY(spim_source_last_change(source->operand, latest, progress, err));
        SPIM_TRY(spim_source_last_change(source->last_operand, latest, progress, err));
        for (int64_t i = 0; i < source->part_count; i++)
            SPIM_TRY(
                spim_source_last_change(part_of_other_files(source, i), latest, progress, err));
    }
    return SPIM_OK;
}
