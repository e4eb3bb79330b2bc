/* A SmartSPIM's tile is the folder CHANNEL/X/X_Y, in tenths of a µm, and its stitched planes lie in
 * CHANNEL_stitched. The voxel size is in a metadata.json or metadata.txt beside the channels, or in
 * the Allen Institute's derivatives. */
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

/* The file may have the sample's name too, as in metadata_NAME.json. `place` is its folder, from
 * that of the planes. */
static spim_status load(const spim_sidecar_query *query, const char *place, const char *ending,
                        char **text, spim_error *err)
{
    *text = NULL;
    char *folder = spim_path_beside(query->path, place);
    if (!folder) return spim_fail_memory(err, "a path");
    spim_names names = {0};
    spim_status status =
        spim_path_is_folder(folder) ? spim_names_in_folder(&names, folder, err) : SPIM_OK;
    for (int64_t i = 0; i < names.count && !status && !*text; i++) {
        const char *name = names.items[i];
        if (!spim_starts_with(name, "metadata") || !spim_path_ends_with(name, ending)) continue;
        char *path = spim_path_join(folder, name);
        status = spim_sidecar_load(query->request, path, text, err);
        free(path);
        if (!*text || strstr(*text, "m/pix")) continue;
        free(*text);
        *text = NULL;
    }
    free(folder);
    spim_names_clear(&names);
    return status;
}

spim_status spim_smartspim_sidecar(const spim_sidecar_query *query, spim_sidecar *sidecar,
                                   spim_error *err)
{
    const spim_match tile = spim_pattern_find_last("Ex_{c}*/{s}/{s}_{s}/", query->path);
    const char *top = tile.is_found ? "../../.." : "..";
    char *text;
    double pixel = NAN, step = NAN;
    SPIM_TRY(load(query, top, ".json", &text, err));
    if (!text && tile.is_found)
        SPIM_TRY(load(query, "../../../../derivatives", ".json", &text, err));
    if (text) {
        pixel = value_of(text, "m/pix");
        step = fmax(value_of(text, "Z step"), value_of(text, "z_step_um"));
    }
    free(text);
    if (isnan(pixel)) {
        SPIM_TRY(load(query, top, ".txt", &text, err));
        if (text) pixel = column_of(text, "m/pix");
        if (text) step = fmax(column_of(text, "Step"), column_of(text, "step"));
        free(text);
    }
    sidecar->voxel_size_um = (spim_vec){{pixel, pixel, step}};
    for (int axis = 0; axis < 2 && tile.is_found; axis++)
        sidecar->corner_um.at[axis] =
            spim_sidecar_number(query->path + tile.fields[2 + axis].start, "", 0) / 10;
    sidecar->is_placed = tile.is_found;
    return SPIM_OK;
}
