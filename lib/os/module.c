#include "os/module.h"

#include <dlfcn.h>
#include <stddef.h>

void *spim_module_symbol(const char *library, const char *symbol)
{
    void *module = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    return module ? dlsym(module, symbol) : NULL;
}

const char *spim_module_path(const void *address)
{
    Dl_info about;
    return dladdr(address, &about) && about.dli_fname ? about.dli_fname : "";
}

const char *spim_module_problem(void)
{
    const char *problem = dlerror();
    return problem ? problem : "it does not start";
}
