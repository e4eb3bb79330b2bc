/* LAS X saves an image as TIFFs whose names start with its own. They lack the z step, which is in
 * Metadata/NAME.xlif, or after an export in MetaData/NAME.xml. Both have a LIF's XML. */
#include <stdlib.h>

#include "formats/folder/schemes.h"
#include "formats/lif/lif.h"
#include "os/path.h"

/* How much of a plane's name the description explains; 0 for one of another image. */
static size_t length_explained(const char *plane, const char *description)
{
    const size_t stem = (size_t)(spim_path_extension(description) - description);
    const bool is_xml =
        spim_path_ends_with(description, ".xlif") || spim_path_ends_with(description, ".xml");
    return is_xml && strncmp(plane, description, stem) == 0 &&
                   (plane[stem] == '_' || plane[stem] == '-')
               ? stem
               : 0;
}

static spim_status load(const spim_sidecar_query *query, const char *spelling, char **text,
                        spim_error *err)
{
    char *folder = spim_path_beside(query->path, spelling);
    if (!folder) return spim_fail_memory(err, "a path");
    spim_names names = {0};
    spim_status status =
        spim_path_is_folder(folder) ? spim_names_in_folder(&names, folder, err) : SPIM_OK;
    const char *best = NULL;
    size_t longest = 0;
    for (int64_t i = 0; i < names.count; i++) {
        const size_t length = length_explained(spim_path_name(query->path), names.items[i]);
        if (length <= longest) continue;
        best = names.items[i];
        longest = length;
    }
    char *path = best ? spim_path_join(folder, best) : NULL;
    if (!status && best) status = spim_sidecar_load(query->request, path, text, err);
    free(path);
    free(folder);
    spim_names_clear(&names);
    return status;
}

static void take(const spim_sidecar_query *query, const spim_xml *image, spim_sidecar *sidecar)
{
    spim_lif_series series = {image};
    SPIM_XML_EACH (element, spim_xml_find(image, "ImageDescription/Dimensions"),
                   "DimensionDescription") {
        const spim_lif_dimension dimension = spim_lif_dimension_of(element);
        if (dimension.id <= LIF_TILE) series.along[dimension.id] = dimension;
    }
    if (series.along[LIF_X].length != query->width) return; /* it was exported at another size */
    for (int axis = 0; axis < 3; axis++)
        sidecar->voxel_size_um.at[axis] =
            spim_round_to_digits(fabs(series.along[LIF_X + axis].step), 9);

    const char *name = spim_path_name(query->path);
    spim_match tile = spim_pattern_find_last("--Stage{s}", name);
    if (!tile.is_found) tile = spim_pattern_find_last("_s{s}_", name);
    if (!tile.is_found || series.along[LIF_TILE].length < 2) return;
    series.tile = strtoll(name + tile.fields->start, NULL, 10);
    sidecar->is_placed = spim_lif_corner(&series, &sidecar->corner_um);
    query->request->input->may_be_tiled = true;
}

spim_status spim_leica_sidecar(const spim_sidecar_query *query, spim_sidecar *sidecar,
                               spim_error *err)
{
    char *text = NULL;
    SPIM_TRY(load(query, "Metadata", &text, err));
    if (!text) SPIM_TRY(load(query, "MetaData", &text, err));
    if (!text) return SPIM_OK;
    spim_xml *root = NULL;
    spim_error why;
    if (spim_xml_parse(text, "the description", &root, &why))
        spim_log(query->request->logger, SPIM_LOG_WARNING, "reading '%s' without its settings: %s",
                 query->request->path, why.message);
    const spim_xml *image = spim_xml_find(root, "Element/Data/Image");
    take(query, image ? image : spim_xml_child(root, "Image"), sidecar);
    spim_xml_destroy(root);
    free(text);
    return SPIM_OK;
}
