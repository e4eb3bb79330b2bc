#include "compute/drivers.h"

#include <limits.h>

#include "os/module.h"
#include "os/names.h"
#include "os/path.h"
#include "os/process.h"
#include "os/system.h"

enum { BY_SYSTEM, BY_PIP, BY_CONDA };

static const int installer = SPIM_INSTALLER;
/* Where pocl-binary-distribution puts its driver, from the folder of this library in a wheel. */
static const char pips_folder[] = "../../pyopencl/.libs";

static const struct {
    const char *pocl, *linker;
} remedies[] = {
    [BY_SYSTEM] = {"apt install pocl-opencl-icd", "apt install binutils, or mend PATH"},
    [BY_PIP] = {"pip install 'spimray[cpu]'",
                "install the system's C compiler (apt install gcc libc6-dev), or in a conda "
                "environment: conda install -c conda-forge pocl-cpu binutils_impl_linux-64"},
    [BY_CONDA] = {"conda install -c conda-forge pocl-cpu",
                  "conda install -c conda-forge binutils_impl_linux-64"},
};

bool spim_driver_is_pocl(const char *platform)
{
    return spim_starts_with(platform, "Portable Computing Language");
}

static bool has_match(const char *pattern)
{
    spim_names matches = {0};
    spim_names_matching(&matches, pattern, NULL);
    const bool found = matches.count;
    spim_names_clear(&matches);
    return found;
}

static void set_default(const char *variable, const char *value)
{
    if (!spim_os_variable(variable)) spim_os_set_variable(variable, value);
}

void spim_driver_prepare(void)
{
    /* With this on, as it is from version 7, PoCL puts barriers into loops, and then runs parts of
     * a kernel twice if its groups have one item. */
    set_default("POCL_FORCE_PARALLEL_OUTER_LOOP", "0");
    /* Conda's loader would take its own PoCL and the system's. The second then links to parts of
     * the first, and corrupts memory. */
    if (installer == BY_CONDA && has_match("/etc/OpenCL/vendors/*pocl*.icd"))
        set_default("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
}

/* Each of a driver's objects starts with the address of its table of functions. */
static void *table_of(const void *object)
{
    return *(void *const *)object;
}

/* As the loader does (cl_khr_icd). It passes on calls for a platform that it has not met. Where
 * both know version 2 of that, it does so through a table that the platform must first be given. */
static cl_platform_id load(const char *library)
{
    union {
        void *address;
        void *(*find)(const char *name);
        cl_int (*list)(cl_uint room, cl_platform_id *platforms, cl_uint *count);
        cl_int (*give)(cl_platform_id platform, void *table);
    } entry = {spim_module_symbol(library, "clGetExtensionFunctionAddress")}, function;
    if (!entry.address) return NULL;
    cl_platform_id platform = NULL;
    function.address = entry.find("clIcdGetPlatformIDsKHR");
    if (!function.address || function.list(1, &platform, NULL) || !platform) return NULL;
    function.address = entry.find("clIcdSetPlatformDispatchDataKHR");
    if (function.address) function.give(platform, table_of(platform));
    return platform;
}

cl_platform_id spim_driver_load_nvidia(void)
{
    return load("libnvidia-opencl.so.1");
}

/* Finds a file in the folder that is named by the first letters of `path` and then `rest`. */
static bool find_file(const char *path, const char *end, const char *rest, const char *start,
                      const char *ending, char found[PATH_MAX])
{
    char folder[PATH_MAX];
    spim_format(folder, sizeof folder, "%.*s%s", (int)(end - path), path, rest);
    spim_names names = {0};
    spim_names_in_folder(&names, folder, NULL);
    *found = '\0';
    for (int64_t i = 0; i < names.count; i++)
        if (spim_starts_with(names.items[i], start) && spim_path_ends_with(names.items[i], ending))
            spim_format(found, PATH_MAX, "%s/%s", folder, names.items[i]);
    spim_names_clear(&names);
    return *found;
}

cl_platform_id spim_driver_load_pocl(spim_error *trouble)
{
    if (installer == BY_SYSTEM) return NULL;
    /* This is PREFIX/lib/libspimray.so.0, or from a wheel PREFIX/lib/python3.N/site-packages/... */
    const char *own = spim_module_path(&installer), *name = spim_path_name(own);
    const char *active = spim_os_variable("CONDA_PREFIX");
    /* Conda's come first, as they are faster than pip's and need no linker from the system. */
    const struct {
        const char *path, *end, *rest;
    } folders[] = {{own, installer == BY_CONDA ? name : NULL, "."},
                   {own, strstr(own, "/lib/python"), "/lib"},
                   {active, active ? strchr(active, '\0') : NULL, "/lib"},
                   {own, installer == BY_PIP ? name : NULL, pips_folder}};
    for (int i = 0; i < SPIM_COUNT(folders); i++) {
        char library[PATH_MAX];
        if (!folders[i].end ||
            !find_file(folders[i].path, folders[i].end, folders[i].rest, "libpocl", ".so", library))
            continue;
        cl_platform_id platform = load(library);
        if (platform) return platform;
        spim_error_set(trouble, SPIM_ERR_DEVICE, "PoCL cannot be loaded: %s; try: %s",
                       spim_module_problem(), remedies[installer].pocl);
    }
    return NULL;
}

spim_status spim_driver_fail_absent(spim_error *err)
{
    return spim_fail(err, SPIM_ERR_DEVICE,
                     "no OpenCL device was found; install the GPU's OpenCL driver, or PoCL to "
                     "render on the CPU (%s)",
                     remedies[installer].pocl);
}

/* What the linker lacks, or NULL. */
static const char *missing_to_link(const char *driver)
{
    char linker[PATH_MAX];
    if (!spim_program_exists("ld") &&
        !find_file(driver, spim_path_name(driver), "../bin", "", "-conda-linux-gnu-ld", linker))
        return "the linker 'ld'";
    /* Every other PoCL's package depends on these. */
    if (!strstr(driver, pips_folder)) return NULL;
    if (!has_match("/usr/lib*/gcc/*/*/libgcc.a")) return "libgcc.a for its linker 'ld'";
    if (!has_match("/usr/lib*/libm.so") && !has_match("/usr/lib/*/libm.so"))
        return "libm.so for its linker 'ld'";
    return NULL;
}

spim_status spim_driver_check_linker(cl_device_id device, spim_error *err)
{
    const char *driver = spim_module_path(table_of(device)), *missing = missing_to_link(driver);
    if (!missing) return SPIM_OK;
    const bool is_systems =
        spim_starts_with(driver, "/lib") || spim_starts_with(driver, "/usr/lib");
    return spim_fail(err, SPIM_ERR_DEVICE, "PoCL needs %s to render on the CPU, and finds none; %s",
                     missing, remedies[is_systems ? BY_SYSTEM : installer].linker);
}
