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
                "environment: conda install pocl-cpu binutils_impl_linux-64"},
    [BY_CONDA] = {"conda install pocl-cpu", "conda install binutils_impl_linux-64"},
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

/* Conda's loader would take its own PoCL and the system's. The second then links to parts of the
 * first, and corrupts memory. */
void spim_driver_avoid_clash(void)
{
    if (installer == BY_CONDA && !spim_os_variable("OPENCL_VENDOR_PATH") &&
        has_match("/etc/OpenCL/vendors/*pocl*.icd"))
        spim_os_set_variable("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
}

/* As the loader does (cl_khr_icd). It passes on calls for a platform that it has not met. */
static cl_platform_id load(const char *library)
{
    union {
        void *address;
        void *(*find)(const char *name);
        cl_int (*list)(cl_uint room, cl_platform_id *platforms, cl_uint *count);
    } function = {spim_module_symbol(library, "clGetExtensionFunctionAddress")};
    if (function.address) function.address = function.find("clIcdGetPlatformIDsKHR");
    cl_platform_id platform = NULL;
    return function.address && !function.list(1, &platform, NULL) ? platform : NULL;
}

cl_platform_id spim_driver_load_nvidia(void)
{
    return load("libnvidia-opencl.so.1");
}

/* Finds a file in a folder, which is given as the first letters of `path` and what follows them. */
static bool find_file(const char *path, const char *end, const char *folder, const char *start,
                      const char *ending, char found[PATH_MAX])
{
    char within[PATH_MAX];
    spim_format(within, sizeof within, "%.*s%s", (int)(end - path), path, folder);
    spim_names names = {0};
    spim_names_in_folder(&names, within, NULL);
    *found = '\0';
    for (int64_t i = 0; i < names.count; i++)
        if (spim_starts_with(names.items[i], start) && spim_path_ends_with(names.items[i], ending))
            spim_format(found, PATH_MAX, "%s/%s", within, names.items[i]);
    spim_names_clear(&names);
    return *found;
}

cl_platform_id spim_driver_load_pocl(void)
{
    if (installer == BY_SYSTEM) return NULL;
    /* This is PREFIX/lib/libspimray.so.0, or from a wheel PREFIX/lib/python3.N/site-packages/... */
    const char *own = spim_module_path(&installer), *name = spim_path_name(own);
    const bool is_conda = installer == BY_CONDA;
    const char *end = is_conda ? name : strstr(own, "/lib/python");
    char library[PATH_MAX];
    /* Conda's comes first, as it is faster than pip's and needs no linker from the system. */
    if ((end && find_file(own, end, is_conda ? "." : "/lib", "libpocl.so", "", library)) ||
        (!is_conda && find_file(own, name, pips_folder, "libpocl", ".so", library)))
        return load(library);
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
    /* Each of a driver's objects starts with the address of its table of functions. */
    const char *missing = missing_to_link(spim_module_path(*(void *const *)device));
    if (!missing) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_DEVICE, "PoCL needs %s to render on the CPU, and finds none; %s",
                     missing, remedies[installer].linker);
}
