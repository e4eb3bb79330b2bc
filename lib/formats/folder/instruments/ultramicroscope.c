/* An UltraMicroscope's tile is named [ROW x COLUMN]. Its OME-XML has no standard positions, but a
 * TileConfiguration with a line "NAME;;(x, y, …)" in µm for each file, and its own Offset. */
#include "formats/common/units.h"
#include "formats/folder/schemes.h"
#include "formats/tiff/image.h"

/* As "[05 x 06]"; empty without one. */
static spim_phrase tile_of(const char *name)
{
    const spim_match match = spim_pattern_find_last("[{s} x {s}]", name ? name : "");
    spim_phrase tile = {""};
    if (match.is_found)
        spim_format(tile.text, sizeof tile.text, "[%.*s]",
                    (int)(match.fields[1].start + match.fields[1].length - match.fields[0].start),
                    name + match.fields[0].start);
    return tile;
}

static bool find_listed(const spim_xml *ome, const char *tile, double at[2])
{
    const char *list = spim_xml_attribute(
        spim_xml_find(ome, "Image/CustomAttributes/TileConfiguration"), "TileConfiguration");
    const char *line = list ? strstr(list, tile) : NULL;
    return line && spim_numbers_in(strstr(line, ";("), '.', at, 2) == 2;
}

/* Some files carry the XML of another tile. */
static bool find_own(const spim_xml *ome, const char *tile, double at[2])
{
    const spim_xml *offset = spim_xml_find(ome, "Image/CustomAttributes/Offset");
    const spim_phrase named = tile_of(spim_xml_attribute(spim_xml_child(ome, "Image"), "Name"));
    at[0] = spim_stated_number(spim_xml_attribute(offset, "Offset_0"), NAN);
    at[1] = spim_stated_number(spim_xml_attribute(offset, "Offset_1"), NAN);
    return !isnan(at[0] + at[1]) && (!*named.text || strcmp(named.text, tile) == 0);
}

static bool find_position(const spim_sidecar_query *query, const char *path, double at[2])
{
    const spim_phrase tile = tile_of(path);
    if (!*tile.text) return false;
    if (find_listed(query->ome, tile.text, at)) return true;
    spim_tiff_file *tiff = spim_tiff_file_create(path, false, query->request->input->interrupt);
    spim_tiff_lease lease = {0};
    spim_raw_directory raw;
    spim_xml *own = NULL;
    if (!tiff) spim_error_set_memory(NULL, "a TIFF reader"); /* fails the error scope */
    if (tiff && !spim_tiff_borrow(tiff, &lease, NULL) && !spim_raw_first(lease.file, &raw, NULL) &&
        !spim_tiff_visit(&lease, raw.offset, NULL))
        spim_xml_parse(spim_tiff_text(lease.handle->tiff, TIFFTAG_IMAGEDESCRIPTION), path, &own,
                       NULL);
    spim_tiff_give_back(&lease);
    if (tiff) spim_tiff_file_destroy(tiff);
    const bool is_found = find_listed(own, tile.text, at) || find_own(own, tile.text, at);
    spim_xml_destroy(own);
    return is_found;
}

/* Rows and columns count along the picture's axes, and the stage's y mostly against them. */
spim_status spim_ultramicroscope_sidecar(const spim_sidecar_query *query, spim_sidecar *sidecar,
                                         spim_error *err)
{
    (void)err;
    double own[2], first[2], last[2];
    sidecar->is_placed = find_position(query, query->path, own);
    if (!sidecar->is_placed) return SPIM_OK;
    const bool has_ends =
        find_position(query, query->first, first) && find_position(query, query->last, last);
    const double span = has_ends ? hypot(last[0] - first[0], last[1] - first[1]) : 0;
    for (int axis = 0; axis < 2; axis++) /* a single row may wobble */
        sidecar->corner_um.at[axis] =
            has_ends && last[axis] < first[axis] - span / 50 ? -own[axis] : own[axis];
    return SPIM_OK;
}
