/* A SmartSPIM's tile is the folder CHANNEL/X/X_Y, in tenths of a µm. Its voxel size is in a
 * metadata.json or metadata.txt beside the channels, or in the Allen Institute's derivatives. */
#include <stdlib.h>

#include "formats/folder/schemes.h"
#include "os/path.h"

/* The keys have a µ in any encoding or none, so the file is often no valid JSON. */
static double value_of(const char *json, const char *part_of_key)
{
    const char *key = strstr(json, part_of_key);
    return spim_sidecar_number(key, ":", 0);
}

/* A line of names, and under it one of values, both parted by tabs. */
static double column_of(const char *table, const char *part_of_name)
{
    const char *name = strstr(table, part_of_name), *value = strchr(table, '\n');
    if (!name || !value || name > value) return NAN;
    for (const char *at = table; at < name && value; at++)
        if (*at == '\t') value = strchr(value + 1, '\t');
    return spim_sidecar_number(value, "", 0);
}

static spim_status load(const spim_sidecar_query *query, const char *name, char **text,
                        spim_error *err)
{
    char *path = spim_path_beside(query->path, name);
    const spim_status status = spim_sidecar_load(query->request, path, text, err);
    free(path);
    return status;
}

spim_status spim_smartspim_sidecar(const spim_sidecar_query *query, spim_sidecar *sidecar,
                                   spim_error *err)
{
    char *text;
    double pixel = NAN, step = NAN;
    SPIM_TRY(load(query, "../../../metadata.json", &text, err));
    if (!text) SPIM_TRY(load(query, "../../../../derivatives/metadata.json", &text, err));
    if (text) {
        pixel = value_of(text, "m/pix");
        step = fmax(value_of(text, "Z step"), value_of(text, "z_step_um"));
    }
    free(text);
    if (isnan(pixel)) {
        SPIM_TRY(load(query, "../../../metadata.txt", &text, err));
        if (text) pixel = column_of(text, "m/pix");
        if (text) step = fmax(column_of(text, "Step"), column_of(text, "step"));
        free(text);
    }
    sidecar->voxel_size_um = (spim_vec){{pixel, pixel, step}};
    const spim_match tile = spim_pattern_find_last("/{s}_{s}/{z}.", query->path);
    for (int axis = 0; axis < 2 && tile.is_found; axis++)
        sidecar->corner_um.at[axis] =
            spim_sidecar_number(query->path + tile.fields[axis].start, "", 0) / 10;
    sidecar->is_placed = tile.is_found;
    return SPIM_OK;
}
