/* The tiles' places as BigDataViewer's XML. If they came from one, it is copied with one more
 * transform for each view. Otherwise it names their files for BigStitcher's Bio-Formats loader. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/unicode.h"
#include "formats/tiles/tiles.h"
#include "os/path.h"
#include "source/boxes.h"

#define DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"

typedef struct {
    const spim_tile_layout *layout;
    char *folder; /* of the new file */
    spim_builder xml;
} writing;

static void add_text(spim_builder *xml, const char *text)
{
    while (*text) {
        const int length = spim_utf8_length(text);
        if (!length || ((unsigned char)*text < ' ' && !strchr("\t\n\r", *text)))
            spim_builder_add(xml, "?");
        else if (strchr("<>&\"", *text))
            spim_builder_add(xml, "&#%d;", *text);
        else
            spim_builder_add(xml, "%.*s", length, text);
        text += length ? length : 1;
    }
}

/* `path` is NULL if memory ran out. */
static void add_path(writing *self, const char *path)
{
    char *relative = path ? spim_path_relative(path, self->folder) : NULL;
    self->xml.failed |= !relative;
    if (relative) add_text(&self->xml, relative);
    free(relative);
}

static void add_transform(spim_builder *xml, const char *name, spim_affine map)
{
    spim_builder_add(
        xml, "      <ViewTransform type=\"affine\">\n        <Name>%s</Name>\n        <affine>",
        name);
    for (int row = 0; row < 3; row++)
        spim_builder_add(xml, "%s%.12g %.12g %.12g %.12g", row ? " " : "",
                         map.column[0].at[row] + 0.0, map.column[1].at[row] + 0.0,
                         map.column[2].at[row] + 0.0, round(map.shift.at[row] * 1e9) / 1e9 + 0.0);
    spim_builder_add(xml, "</affine>\n      </ViewTransform>\n");
}

static void add_translation(spim_builder *xml, spim_vec way)
{
    spim_affine map = spim_affine_identity();
    map.shift = way;
    add_transform(xml, "Stitching Transform", map);
}

/* ---- A copy ---- */

typedef struct {
    writing *to;
    const spim_bdv *views;
    char *base; /* that the original's relative paths start from */
} copying;

static double voxels_of(const spim_bdv_setup *setup)
{
    return setup->size[0] * setup->size[1] * setup->size[2];
}

/* A tile's voxels are those of its finest setup, at the first time point that it has. */
static spim_vec way_of(const copying *self, const spim_xml *registration)
{
    const spim_bdv *views = self->views;
    const spim_bdv_setup *end = views->setups + views->setup_count, *own = views->setups,
                         *finest = NULL;
    const char *id = spim_xml_attribute(registration, "setup");
    while (own < end && own->id != (id ? strtol(id, NULL, 10) : -1)) own++;
    if (own == end || own->series < 0) return (spim_vec){{0}};
    for (const spim_bdv_setup *each = views->setups; each < end; each++)
        if (each->series == own->series && (!finest || voxels_of(each) > voxels_of(finest)))
            finest = each;
    for (int64_t t = 0; finest && t < views->time_count; t++) {
        const spim_bdv_view *view = spim_bdv_find_view(views, finest->id, views->times[t]);
        if (view && !view->is_missing)
            return spim_affine_direction(&view->world_from_index,
                                         self->to->layout->tiles[own->series].shift);
    }
    return (spim_vec){{0}};
}

static void copy_content(const copying *self, const spim_xml *element)
{
    const char *type = spim_xml_attribute(element, "type");
    if (strcmp(element->name, "BasePath") == 0) {
        spim_builder_add(&self->to->xml, ".");
    } else if (element->text && type && strcmp(type, "relative") == 0) {
        char *path = spim_path_join(self->base, element->text);
        add_path(self->to, path);
        free(path);
    } else if (element->text) {
        add_text(&self->to->xml, element->text);
    }
}

static void copy_start(const copying *self, const spim_xml *element, int depth)
{
    spim_builder *xml = &self->to->xml;
    spim_builder_add(xml, "%*s<%s", 2 * (int)spim_min(depth, 16), "", element->name);
    const char *name = element->name + strlen(element->name) + 1;
    if (strcmp(element->name, "BasePath") == 0) name = "type\0relative\0";
    while (*name) {
        const char *value = name + strlen(name) + 1;
        spim_builder_add(xml, " %s=\"", name);
        add_text(xml, value);
        spim_builder_add(xml, "\"");
        name = value + strlen(value) + 1;
    }
    spim_builder_add(xml, element->children ? ">\n" : ">");
    copy_content(self, element);
    /* The transform that is listed first applies last. */
    if (strcmp(element->name, "ViewRegistration") == 0) add_translation(xml, way_of(self, element));
}

static void copy_document(const copying *self, const spim_xml *root)
{
    int depth = 0;
    for (const spim_xml *element = root; element;) {
        copy_start(self, element, depth);
        if (element->children) {
            element = element->children;
            depth++;
            continue;
        }
        spim_builder_add(&self->to->xml, "</%s>\n", element->name);
        while (!element->next && element->parent) {
            element = element->parent;
            spim_builder_add(&self->to->xml, "%*s</%s>\n", 2 * (int)spim_min(--depth, 16), "",
                             element->name);
        }
        element = element->next;
    }
}

static spim_status copy(writing *self, const spim_shared_input *input, spim_error *err)
{
    const spim_key path =
        spim_path_ends_with(input->path, ".xml") || input->row == &spim_format_bdv_files
            ? spim_key_in("", "%s", input->path)
            : spim_key_in("", "%.*s.xml",
                          (int)(strlen(input->path) - strlen(spim_path_extension(input->path))),
                          input->path);
    copying own = {self, input->row == &spim_format_bdv ? input->state
                                                        : spim_tile_list_views(input->state)};
    if (!own.views->view_count)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "'%s' has no XML with registrations to add to; write a .txt", input->path);
    spim_xml *root;
    SPIM_TRY(spim_xml_load(path.text, &root, err));
    const char *base = spim_xml_child_text(root, "BasePath");
    own.base = spim_path_beside(path.text, base ? base : ".");
    self->xml.failed |= !own.base;
    if (own.base) copy_document(&own, root);
    const spim_xml *points = spim_xml_child(root, "ViewInterestPoints");
    if (own.base && points && points->children &&
        !(spim_path_is_within(own.base, self->folder) &&
          spim_path_is_within(self->folder, own.base)))
        spim_log(self->layout->logger, SPIM_LOG_WARNING,
                 "BigStitcher finds the interest points of '%s' only if the new XML lies beside it",
                 path.text);
    free(own.base);
    spim_xml_destroy(root);
    return SPIM_OK;
}

/* ---- A new one ---- */

static spim_status check_tile(const spim_source *tile, spim_error *err)
{
    static const spim_format_row *const known[] = {
        &spim_format_tiff, &spim_format_ome_companion, &spim_format_czi,
        &spim_format_nd2,  &spim_format_lif,           &spim_format_klb,
        &spim_format_nrrd, &spim_format_nifti,         &spim_format_mrc};
    const char *path = spim_tile_home_of(tile).path;
    const spim_format_row *row =
        path && !tile->opened_as.raw && !spim_path_is_url(path) ? spim_format_of_file(path) : NULL;
    bool can_be_named = row == &spim_format_hdf5 && spim_path_ends_with(path, ".ims");
    for (int i = 0; i < SPIM_COUNT(known); i++) can_be_named |= row == known[i];
    for (const char *letter = path; can_be_named && *letter; letter += spim_utf8_length(letter))
        can_be_named = spim_utf8_length(letter) && (unsigned char)*letter >= ' ';
    if (can_be_named) return SPIM_OK;
    return spim_fail(
        err, SPIM_ERR_ARGUMENT,
        "such an XML names only its own HDF5 or N5, or single files that Bio-Formats reads, "
        "which %s is not; write the positions as .txt, or the fused volume",
        spim_tile_name(tile).text);
}

static int64_t most_channels(const spim_tile_layout *layout, int64_t *times)
{
    int64_t channels = *times = 0;
    for (int64_t i = 0; i < layout->count; i++) {
        channels = spim_max(channels, layout->tiles[i].source->info.shape.c);
        *times = spim_max(*times, layout->tiles[i].source->info.shape.t);
    }
    return channels;
}

/* One channel of one tile. */
typedef struct {
    const spim_placed_tile *tile;
    int64_t id, number, channel;
} setup;

/* Starts zeroed. */
static bool next_setup(const spim_tile_layout *layout, setup *at)
{
    if (at->tile) at->id++;
    if (at->tile && ++at->channel == at->tile->source->info.shape.c) {
        at->number++;
        at->channel = 0;
    }
    at->tile = &layout->tiles[at->number];
    return at->number < layout->count;
}

static void add_loader(writing *self)
{
    spim_builder_add(&self->xml, "    <ImageLoader format=\"spimreconstruction.filemap2\">\n"
                                 "      <imglib2container>ArrayImgFactory</imglib2container>\n"
                                 "      <ZGrouped>false</ZGrouped>\n      <files>\n");
    for (setup at = {0}; next_setup(self->layout, &at);) {
        const spim_tile_home home = spim_tile_home_of(at.tile->source);
        for (int64_t t = 0; t < at.tile->source->info.shape.t; t++) {
            spim_builder_add(&self->xml,
                             "        <FileMapping view_setup=\"%" PRId64 "\" timepoint=\"%" PRId64
                             "\" series=\"%d\" channel=\"%" PRId64
                             "\">\n          <file type=\"relative\">",
                             at.id, t, home.series, at.channel);
            add_path(self, home.path);
            spim_builder_add(&self->xml, "</file>\n        </FileMapping>\n");
        }
    }
    spim_builder_add(&self->xml, "      </files>\n    </ImageLoader>\n");
}

static void add_attributes(writing *self, const char *kind, const char *element, int64_t count,
                           const spim_source *named)
{
    spim_builder_add(&self->xml, "      <Attributes name=\"%s\">\n", kind);
    for (int64_t i = 0; i < count; i++) {
        spim_builder_add(&self->xml, "        <%s><id>%" PRId64 "</id><name>", element, i);
        if (named && i < named->info.shape.c && spim_source_has_name(named, i))
            add_text(&self->xml, named->channels[i].name);
        else
            spim_builder_add(&self->xml, "%" PRId64, i);
        spim_builder_add(&self->xml, "</name></%s>\n", element);
    }
    spim_builder_add(&self->xml, "      </Attributes>\n");
}

static void add_setups(writing *self, int64_t channels)
{
    spim_builder_add(&self->xml, "    <ViewSetups>\n");
    for (setup at = {0}; next_setup(self->layout, &at);) {
        const spim_box box = spim_finest_box(at.tile->source);
        const spim_vec sides = spim_affine_sides(&at.tile->map);
        spim_builder_add(
            &self->xml,
            "      <ViewSetup>\n        <id>%" PRId64 "</id>\n        <name>%" PRId64 "</name>\n"
            "        <size>%" PRId64 " %" PRId64 " %" PRId64 "</size>\n"
            "        <voxelSize><unit>%s</unit><size>%.12g %.12g %.12g</size></voxelSize>\n"
            "        <attributes><illumination>0</illumination><channel>%" PRId64
            "</channel><tile>%" PRId64 "</tile><angle>0</angle></attributes>\n      </ViewSetup>\n",
            at.id, at.id, box.stop[0], box.stop[1], box.stop[2],
            self->layout->is_in_um ? "µm" : "pixels", sides.at[0], sides.at[1], sides.at[2],
            at.channel, at.number);
    }
    add_attributes(self, "illumination", "Illumination", 1, NULL);
    add_attributes(self, "channel", "Channel", channels, self->layout->tiles->source);
    add_attributes(self, "tile", "Tile", self->layout->count, NULL);
    add_attributes(self, "angle", "Angle", 1, NULL);
    spim_builder_add(&self->xml, "    </ViewSetups>\n");
}

/* It takes a voxel's whole index to its centre. Positions in pixels already count so. */
static spim_affine registration_of(setup at, int64_t time, double unit)
{
    const spim_source *source = at.tile->source;
    const spim_affine finest_from_level = spim_finest_from_level(source),
                      own = spim_source_placement(source, spim_min(time, source->info.shape.t - 1),
                                                  at.channel);
    spim_affine map = spim_affine_between(&source->world_from_voxel, &own), level_from_finest;
    spim_affine_invert(&finest_from_level, &level_from_finest);
    map = spim_affine_compose(&map, &level_from_finest);
    map = spim_affine_compose(&finest_from_level, &map);
    map = spim_affine_compose(&at.tile->map, &map);
    if (source->position == SPIM_POSITION_STATED)
        map.shift = spim_affine_point(&map, (spim_vec){{0.5, 0.5, 0.5}});
    const spim_affine scaling = spim_affine_scaling((spim_vec){{1 / unit, 1 / unit, 1 / unit}});
    return spim_affine_compose(&scaling, &map);
}

/* BigStitcher counts in the shortest side of any voxel. */
static void add_registrations(writing *self, int64_t times)
{
    double unit = INFINITY;
    for (int64_t i = 0; i < 3 * self->layout->count; i++)
        unit = fmin(unit, spim_affine_sides(&self->layout->tiles[i / 3].map).at[i % 3]);
    spim_builder_add(&self->xml, "  <ViewRegistrations>\n");
    for (int64_t t = 0; t < times; t++)
        for (setup at = {0}; next_setup(self->layout, &at);) {
            spim_affine map = registration_of(at, t, unit);
            spim_builder_add(&self->xml,
                             "    <ViewRegistration timepoint=\"%" PRId64 "\" setup=\"%" PRId64
                             "\">\n",
                             t, at.id);
            add_translation(&self->xml, map.shift);
            map.shift = (spim_vec){{0}};
            add_transform(&self->xml, "calibration", map);
            spim_builder_add(&self->xml, "    </ViewRegistration>\n");
        }
    spim_builder_add(&self->xml, "  </ViewRegistrations>\n");
}

static spim_status describe(writing *self, spim_error *err)
{
    for (int64_t i = 0; i < self->layout->count; i++)
        SPIM_TRY(check_tile(self->layout->tiles[i].source, err));
    int64_t times;
    const int64_t channels = most_channels(self->layout, &times);
    if (channels * self->layout->count > SPIM_BDV_MOST_SETUPS || times >= SPIM_BDV_MOST_TIMES ||
        channels * self->layout->count * times > SPIM_BDV_MOST_VOLUMES)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the tiles have too many volumes for such an XML; write a .txt");
    spim_builder_add(&self->xml,
                     "<SpimData version=\"0.2\">\n  <BasePath type=\"relative\">.</BasePath>\n"
                     "  <SequenceDescription>\n");
    add_loader(self);
    add_setups(self, channels);
    spim_builder_add(&self->xml,
                     "    <Timepoints type=\"range\"><first>0</first><last>%" PRId64
                     "</last></Timepoints>\n    <MissingViews>\n",
                     times - 1);
    for (setup at = {0}; next_setup(self->layout, &at);)
        for (int64_t t = at.tile->source->info.shape.t; t < times; t++)
            spim_builder_add(
                &self->xml,
                "      <MissingView timepoint=\"%" PRId64 "\" setup=\"%" PRId64 "\"/>\n", t, at.id);
    spim_builder_add(&self->xml, "    </MissingViews>\n  </SequenceDescription>\n");
    add_registrations(self, times);
    spim_builder_add(&self->xml, "</SpimData>\n");
    return SPIM_OK;
}

spim_status spim_tile_xml_text(const spim_tile_layout *layout, const char *path, char **text,
                               spim_error *err)
{
    writing self = {layout, spim_path_folder(path)};
    if (!self.folder) return spim_fail_memory(err, "a path");
    const spim_shared_input *input = (const spim_shared_input *)layout->tiles->source->container;
    spim_builder_add(&self.xml, DECLARATION);
    spim_status status =
        input && (input->row == &spim_format_bdv || input->row == &spim_format_bdv_files)
            ? copy(&self, input, err)
            : describe(&self, err);
    *text = spim_builder_finish(&self.xml);
    if (!status && !*text) status = spim_fail_memory(err, "an XML");
    if (status) free(*text);
    if (status) *text = NULL;
    free(self.folder);
    return status;
}
