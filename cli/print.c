/* Results on standard output. */
#include "cli.h"

json_t *cli_json_appended(json_t *list, json_t *element)
{
    if (json_array_append_new(list, element) == 0) return list;
    json_decref(list);
    return NULL;
}

spim_status cli_print_json(json_t *json, spim_error *err)
{
    int failed = json_dumpf(json, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    json_decref(json);
    if (failed && !ferror(stdout)) return cli_out_of_memory(err);
    putchar('\n');
    return SPIM_OK;
}

void cli_print_bytes(double bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", NULL};
    const char *const *unit = units;
    for (; bytes >= 1024 && unit[1]; unit++) bytes /= 1024;
    printf("%.*f %s", unit != units, bytes, *unit);
}
