/* The values of flags, and the context that they describe. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

const char *cli_value(const cli_arguments *arguments, const char *name)
{
    for (int i = arguments->setting_count - 1; i >= 0; i--)
        if (strcmp(arguments->settings[i].name, name) == 0) return arguments->settings[i].value;
    return NULL;
}

spim_status cli_number(const cli_arguments *arguments, const char *name, double least, double most,
                       double *number, spim_error *err)
{
    const char *text = cli_value(arguments, name);
    if (!text) return SPIM_OK;
    char *end;
    *number = strtod(text, &end);
    if (end > text && !*end && *number >= least && *number <= most) return SPIM_OK;
    return cli_usage_error(err, "option '%s': '%s' is not a number from %.9g to %.9g", name, text,
                           least, most);
}

spim_status cli_frames(const cli_arguments *arguments, int64_t *frames, spim_error *err)
{
    double number = (double)*frames;
    spim_status status = cli_number(arguments, "frames", 1, SPIM_MAX_FRAMES, &number, err);
    if (status) return status;
    *frames = (int64_t)number;
    if ((double)*frames == number) return SPIM_OK;
    return cli_usage_error(err, "option 'frames': %g is not a whole number", number);
}

spim_status cli_fps(const cli_arguments *arguments, double *fps, spim_error *err)
{
    return cli_number(arguments, "fps", 0.01, 1000, fps, err);
}

/* 512M, 1.5G, 512MB and 512MiB all count in powers of 1024. */
static spim_status parse_bytes(const char *text, uint64_t *bytes, spim_error *err)
{
    static const char prefixes[] = "kKmMgGtT";
    char *rest;
    double amount = strtod(text, &rest);
    rest += *rest == ' ';
    const char *prefix = *rest ? strchr(prefixes, *rest) : NULL;
    if (prefix) {
        amount *= (double)((uint64_t)1024 << (prefix - prefixes) / 2 * 10);
        rest += 1 + (rest[1] == 'i');
    }
    rest += *rest == 'B' || *rest == 'b';
    if (*rest || !(amount >= 1 && amount < 1e19))
        return cli_usage_error(err, "option 'device-memory': '%s' is not a size such as 512M or 4G",
                               text);
    *bytes = (uint64_t)amount;
    return SPIM_OK;
}

spim_status cli_context(const cli_arguments *arguments, spim_context **out, spim_error *err)
{
    *out = NULL;
    spim_context_params *params =
        SPIM_CONTEXT_PARAMS(.device = cli_value(arguments, "device"), .log = cli_log,
                            .interrupted = cli_interrupted);
    const char *cap = cli_value(arguments, "device-memory");
    spim_status status = cap ? parse_bytes(cap, &params->device_memory, err) : SPIM_OK;
    return status ? status : spim_context_create(params, out, err);
}
