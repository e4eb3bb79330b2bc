/* The files that a folder or glob stands for. */
#include <stdlib.h>

#include "formats/folder/folder.h"
#include "os/path.h"

enum { DEEPEST = 3, LONGEST_NAME = 4096, TIFF_ENDINGS = 9, NO_KIND = -1 };

/* The TIFFs come first, and are all of kind 0. Each other ending is a kind of its own. */
static const char *const endings[] = {
    ".ome.tif", ".ome.tiff", ".ome.btf", ".tif", ".tiff",  ".btf",  ".tf8",  ".stk", ".lsm",
    ".czi",     ".nd2",      ".lif",     ".klb", ".h5",    ".hdf5", ".hdf",  ".ims", ".nii",
    ".nii.gz",  ".mrc",      ".map",     ".rec", ".dv",    ".nrrd", ".nhdr", ".npy", ".zarr",
    ".n5",      ".zip",      ".png",     ".raw", ".stack", ".bin",  ".dat"};
enum { KINDS = SPIM_COUNT(endings), FIRST_HEADERLESS = KINDS - 4, PNG = FIRST_HEADERLESS - 1 };

static int ending_of(const char *path)
{
    for (int i = 0; i < KINDS && strlen(path) < LONGEST_NAME; i++)
        if (spim_path_ends_with(path, endings[i])) return i;
    return NO_KIND;
}

static int kind_of(const char *path)
{
    const int ending = ending_of(path);
    return ending >= 0 && ending < TIFF_ENDINGS ? 0 : ending;
}

static size_t stem_length(const char *path)
{
    const int ending = ending_of(path);
    return strlen(path) - (ending < 0 ? 0 : strlen(endings[ending]));
}

/* Adds the folder's entries as paths. */
static spim_status add_entries(const char *path, spim_names *entries, spim_error *err)
{
    spim_names names = {0};
    spim_status status = spim_names_in_folder(&names, path, err);
    for (int64_t i = 0; !status && i < names.count; i++) {
        char *joined = spim_path_join(path, names.items[i]);
        status = joined ? spim_names_add(entries, joined, err) : spim_fail_memory(err, "a path");
        free(joined);
    }
    spim_names_clear(&names);
    return status;
}

/* In the deep trees of microscopes, a folder or the one above it has a number in its name. */
static bool is_numbered(const char *path)
{
    const char *at = spim_path_name(path);
    if (at > path) at--;
    while (at > path && at[-1] != '/') at--;
    return strpbrk(at, "0123456789");
}
static spim_status descend(const spim_names *entries, bool needs_number, spim_interrupt interrupt,
                           spim_names *below, spim_error *err)
{
    for (int64_t i = 0; i < entries->count; i++) {
        const char *path = entries->items[i];
        if (kind_of(path) > 0 || (needs_number && !is_numbered(path))) continue;
        if (spim_path_is_folder(path)) add_entries(path, below, NULL);
        SPIM_TRY(spim_interrupt_check(interrupt, err));
    }
    return SPIM_OK;
}

/* A mesoSPIM puts its projections, as TIFFs, beside stacks of any kind. The sidecar of a stack
 * within a container is named after both. */
static int kind_with_sidecar(const spim_names *entries)
{
    for (int64_t i = 0; i < entries->count; i++) {
        const char *path = entries->items[i];
        if (!spim_path_ends_with(path, SPIM_MESOSPIM_SIDECAR)) continue;
        char stack[LONGEST_NAME];
        spim_format(stack, sizeof stack, "%.*s",
                    (int)(strlen(path) - strlen(SPIM_MESOSPIM_SIDECAR)), path);
        for (int k = 0; k < 2 && !spim_path_exists(stack); k++) {
            const char *ending = k ? ".h5_" : ".zarr_";
            char *inner = strstr(stack + (spim_path_name(path) - path), ending);
            if (inner) inner[strlen(ending) - 1] = '\0';
        }
        if (spim_path_exists(stack)) return kind_of(stack);
    }
    return NO_KIND;
}

/* Among the kinds from `first` to before `end`. */
static int commonest_kind(const spim_names *entries, int first, int end)
{
    int64_t counts[KINDS] = {0}, most = 0;
    int best = NO_KIND;
    for (int64_t i = 0; i < entries->count; i++) {
        const int kind = kind_of(entries->items[i]);
        if (kind < first || kind >= end || ++counts[kind] <= most) continue;
        most = counts[kind];
        best = kind;
    }
    return best;
}

/* PNGs are planes only where an instrument has named them. */
static int other_kind(const spim_names *entries)
{
    const int kind = commonest_kind(entries, 1, PNG);
    for (int64_t i = 0; kind == NO_KIND && i < entries->count; i++)
        if (kind_of(entries->items[i]) == PNG)
            return spim_path_may_have_sidecar(entries->items[i]) ? PNG : NO_KIND;
    return kind;
}

/* Finds the kind, and the depth at which its files lie. TIFFs go before the rest, even from one
 * folder further down. */
static spim_status search(const spim_shared_input *input, spim_names levels[DEEPEST + 1],
                          int *depth, int *kind, spim_error *err)
{
    static const struct {
        int depth;
        bool for_tiffs;
    } turns[] = {{0, true}, {1, true},  {0, false}, {1, false},
                 {2, true}, {2, false}, {3, true},  {3, false}};

    *kind = kind_with_sidecar(levels);
    for (int turn = 0; turn < SPIM_COUNT(turns) && *kind == NO_KIND; turn++) {
        *depth = turns[turn].depth;
        if (*depth && turns[turn].for_tiffs)
            SPIM_TRY(
                descend(&levels[*depth - 1], *depth > 1, input->interrupt, &levels[*depth], err));
        if (!turns[turn].for_tiffs)
            *kind = input->raw ? commonest_kind(&levels[*depth], FIRST_HEADERLESS, KINDS)
                               : other_kind(&levels[*depth]);
        else if (!input->raw)
            *kind = commonest_kind(&levels[*depth], 0, 1);
    }
    return SPIM_OK;
}

static spim_status refuse(const spim_shared_input *input, const spim_names *entries,
                          spim_error *err)
{
    if (!entries->count)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' holds no TIFF files; it is empty",
                         input->path);
    if (input->raw)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' holds no .raw, .stack, .bin or .dat files for --raw; open one file",
                         input->path);
    const char *example = entries->items[0];
    for (int64_t i = 0; i < entries->count; i++)
        if (spim_path_ends_with(entries->items[i], ".xml")) example = entries->items[i];
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' holds no TIFF files or other volumes, and is no Zarr, N5 or SpimData "
                     "folder; open one thing in it, such as '%s'%s",
                     input->path, example,
                     commonest_kind(entries, FIRST_HEADERLESS, KINDS) > 0
                         ? ", or describe its bare voxels with --raw"
                         : "");
}

/* BigDataViewer's XML stands for the container of its name, and for that one's partitions.
 * BigStitcher puts a.xml beside a.ome.zarr. */
static spim_status keep_kind(const spim_names *entries, int kind, spim_names *paths,
                             spim_error *err)
{
    for (int64_t i = 0; kind && i < entries->count; i++) {
        if (kind_of(entries->items[i]) != kind) continue;
        char xml[LONGEST_NAME + 4];
        const char *path = entries->items[i];
        const size_t stem = spim_path_ends_with(path, ".ome.zarr")
                                ? strlen(path) - strlen(".ome.zarr")
                                : stem_length(path);
        spim_format(xml, sizeof xml, "%.*s.xml", (int)stem, path);
        if (spim_path_exists(xml) && spim_format_of_file(xml) == &spim_format_bdv)
            SPIM_TRY(spim_names_add(paths, xml, err));
    }
    const bool are_described = paths->count;
    for (int64_t i = 0; !are_described && i < entries->count; i++)
        if (kind_of(entries->items[i]) == kind)
            SPIM_TRY(spim_names_add(paths, entries->items[i], err));
    return SPIM_OK;
}

/* What stands for an acquisition's whole folder, if its sign is there too. Luxendo's main files
 * link all others, and the Allen Institute files a SmartSPIM's tree one folder down. *path is NULL
 * without any. */
static spim_status find_main_entry(const char *folder, char **path, spim_error *err)
{
    static const struct {
        const char *name, *sign;
    } mains[] = {{"main_processed.lux.h5", "."},
                 {"main_raw.lux.h5", "."},
                 {"main.lux.h5", "."},
                 {"SmartSPIM", "derivatives"}};
    for (int i = 0; i < SPIM_COUNT(mains); i++) {
        *path = spim_path_join(folder, mains[i].name);
        char *sign = spim_path_join(folder, mains[i].sign);
        const bool has_failed = !*path || !sign,
                   is_found = !has_failed && spim_path_exists(*path) && spim_path_exists(sign);
        free(sign);
        if (is_found) return SPIM_OK;
        free(*path);
        *path = NULL;
        if (has_failed) return spim_fail_memory(err, "a path");
    }
    return SPIM_OK;
}

static spim_status list_folder(const spim_shared_input *input, spim_names *entries, spim_error *err)
{
    char *entry = NULL;
    if (!input->pattern && !input->raw) SPIM_TRY(find_main_entry(input->path, &entry, err));
    const spim_status status = entry && !spim_path_is_folder(entry)
                                   ? spim_names_add(entries, entry, err)
                                   : add_entries(entry ? entry : input->path, entries, err);
    free(entry);
    return status;
}

static spim_status list_files(spim_folder *self, const spim_shared_input *input, spim_error *err)
{
    const bool is_folder = spim_path_is_folder(input->path);
    self->are_tiffs = !is_folder && spim_path_exists(input->path);
    if (self->are_tiffs) return spim_names_add(&self->paths, input->path, err);
    spim_names levels[DEEPEST + 1] = {{0}};
    int depth = 0, kind = NO_KIND;
    spim_status status =
        is_folder ? list_folder(input, levels, err) : spim_names_matching(levels, input->path, err);
    if (!status) status = search(input, levels, &depth, &kind, err);
    if (!status)
        status = kind == NO_KIND ? refuse(input, levels, err)
                                 : keep_kind(&levels[depth], kind, &self->paths, err);
    self->are_tiffs = kind == 0;
    for (int i = 0; i <= DEEPEST; i++) spim_names_clear(&levels[i]);
    return status;
}

static int by_name(const void *a, const void *b)
{
    return spim_natural_order(((const spim_named_file *)a)->name,
                              ((const spim_named_file *)b)->name);
}

/* Whether a name ends in a number in parentheses. */
static bool is_counted(const spim_named_file *file)
{
    size_t at = file->length;
    if (at < 4 || file->name[--at] != ')') return false;
    while (at && spim_is_digit(file->name[at - 1])) at--;
    return at > 1 && at < file->length - 1 && file->name[at - 1] == '(';
}

/* ZEN goes on from fish.czi to fish(1).czi, so the first is called fish(0).czi here. A few such
 * names among many are copies. */
static spim_status number_firsts(spim_folder *self, spim_error *err)
{
    spim_naming *naming = &self->naming;
    spim_named_file *const end = naming->files + naming->count;
    int64_t counted = 0;
    for (const spim_named_file *file = naming->files; file < end; file++)
        counted += is_counted(file);
    if (2 * counted < naming->count) return SPIM_OK;
    for (spim_named_file *file = naming->files; file < end; file++) {
        if (is_counted(file)) continue;
        char name[LONGEST_NAME + 4];

        const int stem = (int)(file->name - file->path) + (int)file->length;
        spim_format(name, sizeof name, "%.*s(1)%s", stem, file->path, file->path + stem);
        if (!spim_path_exists(name)) continue;
        name[stem + 1] = '0';
        SPIM_TRY(spim_names_add(&self->aliases, name + (file->name - file->path), err));
        file->name = self->aliases.items[self->aliases.count - 1];
        file->length += 3;
    }
    qsort(naming->files, (size_t)naming->count, sizeof *naming->files, by_name);
    return SPIM_OK;
}

spim_status spim_folder_list(spim_folder *self, const spim_shared_input *input, spim_error *err)
{
    SPIM_TRY(list_files(self, input, err));
    const spim_names *paths = &self->paths;
    spim_naming *naming = &self->naming;
    const char *first = paths->items[0];
    size_t shared = (size_t)(spim_path_name(first) - first);
    for (int64_t i = 1; i < paths->count; i++)
        while (shared && (first[shared - 1] != '/' || strncmp(first, paths->items[i], shared) != 0))
            shared--;
    naming->files = calloc((size_t)paths->count, sizeof *naming->files);
    if (!naming->files) return spim_fail_memory(err, "a list of files");
    for (; naming->count < paths->count; naming->count++) {
        const char *path = paths->items[naming->count];
        naming->files[naming->count] = (spim_named_file){
            path, path + shared, stem_length(path + shared), .listed_as = naming->count};
    }
    return number_firsts(self, err);
}
