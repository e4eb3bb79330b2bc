#include "base/abi.h"

#include <string.h>

enum { LARGEST_STRUCT = 4096 };

const char *spim_version(void)
{
    return SPIM_VERSION;
}

static spim_status stated_size(const void *callers, size_t *size, spim_error *err)
{
    memcpy(size, callers, sizeof *size);
    if (*size < sizeof *size || *size > LARGEST_STRUCT)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "struct_size is %zu; set it to the struct's sizeof", *size);
    return SPIM_OK;
}

spim_status spim_params_read(void *own, size_t own_size, const void *callers, spim_error *err)
{
    memset(own, 0, own_size);
    if (!callers) return SPIM_OK;
    size_t size;
    SPIM_TRY(stated_size(callers, &size, err));
    for (size_t i = own_size; i < size; i++)
        if (((const char *)callers)[i])
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "a parameter is set that spimray %s does not know; update the library",
                             spim_version());
    memcpy(own, callers, spim_size_min(size, own_size));
    return SPIM_OK;
}

spim_status spim_result_write(void *callers, const void *own, size_t own_size, spim_error *err)
{
    size_t size;
    SPIM_TRY(stated_size(callers, &size, err));
    memcpy((char *)callers + sizeof size, (const char *)own + sizeof size,
           spim_size_min(size, own_size) - sizeof size);
    return SPIM_OK;
}
