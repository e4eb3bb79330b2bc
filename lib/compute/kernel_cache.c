#include "compute/kernel_cache.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>

#include "compute/drivers.h"
#include "os/file.h"
#include "os/names.h"
#include "os/path.h"
#include "os/system.h"

enum { LARGE_KERNEL_BYTES = 1 << 20, DEEPEST_FOLDER = 5 };

static spim_phrase cache_folder(void)
{
    static const char *const places[][2] = {{"POCL_CACHE_DIR", ""},
                                            {"XDG_CACHE_HOME", "/pocl/kcache"},
                                            {"HOME", "/.cache/pocl/kcache"}};
    spim_phrase folder = {"/tmp/pocl/kcache"};
    for (int i = SPIM_COUNT(places) - 1; i >= 0; i--)
        if (spim_os_variable(places[i][0]))
            spim_format(folder.text, sizeof folder.text, "%s%s", spim_os_variable(places[i][0]),
                        places[i][1]);
    return folder;
}

void spim_kernel_cache_choose(spim_logger *logger)
{
    static bool has_chosen; /* PoCL reads its variable once for the process */
    if (has_chosen) return;
    has_chosen = true;
    const spim_phrase usual = cache_folder();
    if (spim_os_folder_takes_code(usual.text, LARGE_KERNEL_BYTES)) return;
    const int cause = errno;
    const spim_phrase other = spim_os_private_folder("spimray-kernels");
    if (!*other.text || !spim_os_folder_takes_code(other.text, LARGE_KERNEL_BYTES)) return;
    spim_os_set_variable("POCL_CACHE_DIR", other.text);
    spim_log(logger, SPIM_LOG_DEBUG, "compiled kernels go to '%s', not '%s': %s", other.text,
             usual.text, strerror(cause));
}

/* Its table of sections comes last. */
static bool is_whole_library(const spim_file *file)
{
    Elf64_Ehdr head;
    return !spim_file_read(file, 0, &head, sizeof head, NULL) &&
           memcmp(head.e_ident, ELFMAG, SELFMAG) == 0 &&
           (head.e_ident[EI_CLASS] != ELFCLASS64 ||
            head.e_shoff + (uint64_t)head.e_shnum * head.e_shentsize <= file->size);
}

/* LLVM's bitcode is a word of magic and then blocks, whose second word counts their further ones.
 */
static bool is_whole_bitcode(const spim_file *file)
{
    uint64_t at = sizeof(uint32_t);
    for (uint32_t head[2]; !spim_file_read(file, at, head, sizeof head, NULL) && head[1];)
        at += sizeof head + sizeof *head * head[1];
    return at == file->size;
}

static bool is_damaged(const char *path)
{
    const bool is_library = spim_path_ends_with(path, ".so");
    if (!is_library && strcmp(spim_path_name(path), "program.bc") != 0) return false;
    spim_file *file;
    spim_error problem;
    if (spim_file_open(path, &file, &problem)) return problem.status == SPIM_ERR_FORMAT; /* empty */
    const bool is_whole = is_library ? is_whole_library(file) : is_whole_bitcode(file);
    spim_file_close(file);
    return !is_whole;
}

/* Those in the cache's own folder are still being written. */
/* NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST_FOLDER deep */
static bool mend(const char *folder, int depth)
{
    spim_names names = {0};
    spim_names_in_folder(&names, folder, NULL);
    bool found = false;
    for (int64_t i = 0; i < names.count; i++) {
        char *path = spim_path_join(folder, names.items[i]);
        if (path && depth < DEEPEST_FOLDER && spim_path_is_folder(path)) {
            if (depth || strlen(names.items[i]) == 2) found |= mend(path, depth + 1);
        } else if (path && depth && is_damaged(path)) {
            spim_path_remove_tree(path);
            found = true;
        }
        free(path);
    }
    spim_names_clear(&names);
    return found;
}

bool spim_kernel_cache_mend(const char *platform)
{
    return spim_driver_is_pocl(platform) && mend(cache_folder().text, 0);
}

void spim_kernel_cache_enter(const char *platform, spim_claim *claim)
{
    if (!spim_driver_is_pocl(platform)) return;
    char path[sizeof(spim_phrase) + 1];
    spim_format(path, sizeof path, "%s/", cache_folder().text);
    if (spim_claims_sweep(path, "kernels")) spim_kernel_cache_mend(platform);
    FILE *stream = spim_claim_take(claim, path, "kernels");
    if (stream) (void)fclose(stream);
}

spim_status spim_kernel_cache_check(const char *platform, spim_error *err)
{
    const spim_phrase folder = cache_folder();
    if (!spim_driver_is_pocl(platform) ||
        spim_os_folder_takes_code(folder.text, LARGE_KERNEL_BYTES))
        return SPIM_OK;
    return spim_fail(err, SPIM_ERR_DEVICE,
                     "PoCL cannot use its kernel cache in '%s': %s; make room there, or set TMPDIR "
                     "to a folder that has some",
                     folder.text, strerror(errno));
}

spim_phrase spim_kernel_cache_advice(const char *platform)
{
    spim_phrase advice = {""};
    if (spim_driver_is_pocl(platform))
        spim_format(advice.text, sizeof advice.text,
                    "; the disk of PoCL's kernel cache in '%s' may be full", cache_folder().text);
    return advice;
}
