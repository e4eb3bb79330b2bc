/* Preloaded, this keeps drivers in memory to the end, so that a leak can be traced to them. */
#include <dlfcn.h>

int dlclose(void *handle)
{
    (void)handle;
    return 0;
}
