#include "compute/kernel_cache.h"

#include "base/os.h"
#include "base/output.h"

enum { LARGE_KERNEL_BYTES = 1 << 20 };

static bool is_pocl(const char *platform)
{
    return spim_starts_with(platform, "Portable Computing Language");
}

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

spim_status spim_kernel_cache_check(const char *platform, spim_error *err)
{
    if (!is_pocl(platform)) return SPIM_OK;
    char path[sizeof(spim_phrase) + 8];
    spim_format(path, sizeof path, "%s/kernel", cache_folder().text);
    spim_output trial = {0};
    spim_error cause;
    spim_status status = spim_output_make_folder(path, &cause);
    if (!status) status = spim_output_open(&trial, path, &cause);
    for (int done = 0; done < LARGE_KERNEL_BYTES && !status; done += 8)
        status = spim_output_text(&trial, "spimray\n", &cause);
    if (!status) status = spim_output_finish(&trial, &cause);
    spim_output_close(&trial);
    if (!status) return SPIM_OK;
    return spim_fail(
        err, SPIM_ERR_DEVICE,
        "PoCL cannot use its kernel cache: %s; set POCL_CACHE_DIR to a folder that can be written",
        cause.message);
}

spim_phrase spim_kernel_cache_advice(const char *platform)
{
    spim_phrase advice = {""};
    if (is_pocl(platform))
        spim_format(advice.text, sizeof advice.text,
                    "; PoCL's kernel cache in '%s' may be damaged, or its disk full. Clear it, or "
                    "set POCL_CACHE_DIR to a new folder",
                    cache_folder().text);
    return advice;
}
