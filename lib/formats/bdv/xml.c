/* BigDataViewer's XML: setups, time points and registrations. */
#include "formats/common/xml.h"

#include <stdlib.h>

#include "base/growing.h"
#include "formats/bdv/bdv.h"
#include "formats/common/units.h"
#include "os/path.h"

static int id_in(const char *text)
{
    return (int)fmax(fmin(spim_stated_number(text, -1), INT32_MAX), -1);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? spim_hash(hash, text, strlen(text) + 1) : hash;
}

/* Writers that know no name put the id there. */
static void name_channel(const spim_xml *channel, spim_bdv *bdv)
{
    const char *name = spim_xml_child_text(channel, "name");
    const int id = id_in(spim_xml_child_text(channel, "id"));
    if (!name || id_in(name) == id) return;
    for (int64_t i = 0; i < spim_min(bdv->setup_count, SPIM_BDV_MOST_SETUPS); i++)
        if (bdv->setups[i].channel == id && !*bdv->setups[i].name)
            spim_format(bdv->setups[i].name, sizeof bdv->setups[i].name, "%s", name);
}

static spim_status read_setups(const spim_xml *setups, spim_bdv *bdv, spim_error *err)
{
    SPIM_XML_EACH (element, setups, "ViewSetup") {
        SPIM_TRY(SPIM_RESERVE(bdv->setups, bdv->setup_capacity, bdv->setup_count, err));
        spim_bdv_setup *setup = &bdv->setups[bdv->setup_count++];
        const spim_xml *voxel = spim_xml_child(element, "voxelSize");
        const spim_xml *attributes = spim_xml_child(element, "attributes");
        const int id = id_in(spim_xml_child_text(element, "id"));
        *setup = (spim_bdv_setup){
            id, id, .unit_um = spim_micrometres_in(spim_xml_child_text(voxel, "unit"))};
        spim_numbers_in(spim_xml_child_text(voxel, "size"), ',', setup->voxel_size, 3);
        spim_numbers_in(spim_xml_child_text(element, "size"), ',', setup->size, 3);
        for (const spim_xml *each = attributes ? attributes->children : NULL; each;
             each = each->next)
            if (strcmp(each->name, "channel") == 0)
                setup->channel = id_in(each->text);
            else if (strcmp(each->name, "displaysettings") != 0)
                setup->view = hash_text(hash_text(setup->view, each->name), each->text);
    }
    int named = 0;
    SPIM_XML_EACH (attributes, setups, "Attributes")
        SPIM_XML_EACH (channel, attributes, "Channel")
            if (named++ < SPIM_MAX_CHANNELS) name_channel(channel, bdv);
    return SPIM_OK;
}

static spim_status add_times(spim_bdv *bdv, const char *path, double first, double last,
                             double step, spim_error *err)
{
    if (!(first >= 0 && first <= last && last < INT32_MAX && step >= 1) ||
        (last - first) / step + (double)bdv->time_count >= SPIM_BDV_MOST_TIMES)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "the time points of '%s' are invalid, or more than %d", path,
                         SPIM_BDV_MOST_TIMES);
    for (int64_t time = (int64_t)first; (double)time <= last;
         time += (int64_t)fmin(step, INT32_MAX)) {
        SPIM_TRY(SPIM_RESERVE(bdv->times, bdv->time_capacity, bdv->time_count, err));
        bdv->times[bdv->time_count++] = (int)time;
    }
    return SPIM_OK;
}

static int compare_ids(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

void spim_bdv_order_times(spim_bdv *bdv)
{
    if (!bdv->time_count) return;
    qsort(bdv->times, (size_t)bdv->time_count, sizeof *bdv->times, compare_ids);
    int64_t kept = 1;
    for (int64_t t = 1; t < bdv->time_count; t++)
        if (bdv->times[t] != bdv->times[kept - 1]) bdv->times[kept++] = bdv->times[t];
    bdv->time_count = kept;
}

/* A range, a list, or a pattern such as "0, 3, 10-50:5, 70-60". */
static spim_status read_times(const spim_xml *times, const char *path, spim_bdv *bdv,
                              spim_error *err)
{
    if (spim_xml_child(times, "last"))
        return add_times(bdv, path, spim_stated_number(spim_xml_child_text(times, "first"), 0),
                         spim_stated_number(spim_xml_child_text(times, "last"), 0), 1, err);
    SPIM_XML_EACH (id, times, "id")
        SPIM_TRY(add_times(bdv, path, id_in(id->text), id_in(id->text), 1, err));
    SPIM_XML_EACH (point, times, "Timepoint") {
        const int id = id_in(spim_xml_child_text(point, "id"));
        SPIM_TRY(add_times(bdv, path, id, id, 1, err));
    }
    for (const char *next = spim_xml_child_text(times, "integerpattern"); next && *next;) {
        const size_t length = strcspn(next, ",;");
        char item[64];
        spim_format(item, sizeof item, "%.*s", (int)spim_size_min(length, sizeof item), next);
        double ends[3] = {0, 0, 1};
        int count = spim_numbers_in(item, '.', ends, 3);
        const double other = ends[count > 1],
                     least = other < ends[0] ? other + fmod(ends[0] - other, ends[2]) : ends[0];
        if (count) SPIM_TRY(add_times(bdv, path, least, fmax(ends[0], other), ends[2], err));
        next += length + (next[length] != '\0');
    }
    spim_bdv_order_times(bdv);
    return bdv->time_count ? SPIM_OK : add_times(bdv, path, 0, 0, 1, err);
}

/* The transform that is listed last applies first. */
static bool read_registration(const spim_xml *registration, spim_affine *map)
{
    *map = spim_affine_scaling((spim_vec){{1, 1, 1}});
    SPIM_XML_EACH (transform, registration, "ViewTransform") {
        double rows[12];
        if (spim_numbers_in(spim_xml_child_text(transform, "affine"), ',', rows, 12) != 12)
            return false;
        spim_affine step;
        for (size_t row = 0; row < 3; row++) {
            for (size_t axis = 0; axis < 3; axis++)
                step.column[axis].at[row] = rows[4 * row + axis];
            step.shift.at[row] = rows[4 * row + 3];
        }
        *map = spim_affine_compose(map, &step);
    }
    spim_affine inverse;
    return spim_affine_invert(map, &inverse) && isfinite(spim_vec_length(map->shift));
}

static spim_bdv_view view_named_by(const spim_xml *element)
{
    return (spim_bdv_view){id_in(spim_xml_attribute(element, "setup")),
                           id_in(spim_xml_attribute(element, "timepoint"))};
}

static int compare_views(const void *a, const void *b)
{
    const spim_bdv_view *left = a, *right = b;
    if (left->setup != right->setup) return left->setup < right->setup ? -1 : 1;
    return (left->time > right->time) - (left->time < right->time);
}

static spim_bdv_view *find_view(spim_bdv_view *views, int64_t count, spim_bdv_view key)
{
    return count ? bsearch(&key, views, (size_t)count, sizeof key, compare_views) : NULL;
}

const spim_bdv_view *spim_bdv_find_view(const spim_bdv *bdv, int setup, int time)
{
    return find_view(bdv->views, bdv->view_count, (spim_bdv_view){setup, time});
}

static spim_status read_views(const spim_xml *root, const spim_xml *missing, const char *path,
                              spim_bdv *bdv, spim_error *err)
{
    SPIM_XML_EACH (element, missing, "MissingView") {
        SPIM_TRY(SPIM_RESERVE(bdv->views, bdv->view_capacity, bdv->view_count, err));
        bdv->views[bdv->view_count] = view_named_by(element);
        bdv->views[bdv->view_count++].is_missing = true;
    }
    const int64_t absent = bdv->view_count;
    if (absent) qsort(bdv->views, (size_t)absent, sizeof *bdv->views, compare_views);
    SPIM_XML_EACH (element, spim_xml_child(root, "ViewRegistrations"), "ViewRegistration") {
        spim_bdv_view view = view_named_by(element);
        if (find_view(bdv->views, absent, view)) continue;
        if (!read_registration(element, &view.world_from_index))
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "in '%s', the registration of setup %d at time point %d is not an "
                             "invertible affine of 12 numbers",
                             path, view.setup, view.time);
        SPIM_TRY(SPIM_RESERVE(bdv->views, bdv->view_capacity, bdv->view_count, err));
        bdv->views[bdv->view_count++] = view;
    }
    if (bdv->view_count)
        qsort(bdv->views, (size_t)bdv->view_count, sizeof *bdv->views, compare_views);
    return SPIM_OK;
}

/* The path that a URI of this machine stands for, without a separator at its end. */
static spim_key path_in_uri(const char *uri)
{
    if (spim_starts_with(uri, "file:"))
        uri += strlen(spim_starts_with(uri, "file:///") ? "file://" : "file:");
    spim_key path = {""};
    size_t used = 0;
    for (; *uri && used + 1 < sizeof path.text; uri++) {
        const bool is_escape = *uri == '%' && strspn(uri + 1, "0123456789abcdefABCDEF") >= 2;
        path.text[used++] =
            (char)(is_escape ? strtol((const char[]){uri[1], uri[2], '\0'}, NULL, 16) : *uri);
        if (is_escape) uri += 2;
    }
    while (used > 1 && path.text[used - 1] == '/') path.text[--used] = '\0';
    return path;
}

/* Names are paths or, in newer files, URIs. A data set that was moved has its container beside it,
 * wherever the XML says that it was. NULL if memory runs out. */
static char *locate(const char *xml, const char *base, const char *name)
{
    const spim_key own_base = path_in_uri(base), own = path_in_uri(name);
    const char *const ways[][2] = {{base, name},
                                   {own_base.text, own.text},
                                   {"", spim_path_name(name)},
                                   {"", spim_path_name(own.text)}};
    char *place = NULL;
    for (int i = 0; i < SPIM_COUNT(ways); i++) {
        if (!*ways[i][1] && place) continue;
        free(place);
        char *stated = spim_path_join(ways[i][0], ways[i][1]);
        place = stated ? spim_path_beside(xml, stated) : NULL;
        free(stated);
        if (!place || spim_path_exists(place) ||
            (spim_path_is_url(place) && !spim_starts_with(place, "file:")))
            break;
    }
    return place;
}

/* BigStitcher's loader for OME-Zarr lists each volume's image; version 1 spells it otherwise. */
static spim_status read_images(const spim_xml *loader, const char *path, spim_bdv *bdv,
                               spim_error *err)
{
    if (!(bdv->images = json_object())) return spim_fail_memory(err, "the list of volumes");
    SPIM_XML_EACH (group, spim_xml_child(loader, "zgroups"), "zgroup") {
        const char *time = spim_xml_attribute(group, "tp"),
                   *image = spim_xml_attribute(group, "path"),
                   *indices = spim_xml_attribute(group, "indicies"); /* sic */
        if (!time) time = spim_xml_attribute(group, "timepoint");
        if (!image) image = spim_xml_child_text(group, "path");
        if (!image || (indices && strpbrk(indices, "123456789")))
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "'%s' does not give each view an OME-Zarr image of its own, which "
                             "spimray needs; open "
                             "the images themselves, or resave them in BigStitcher",
                             path);
        const int setup = id_in(spim_xml_attribute(group, "setup"));
        const spim_key own = path_in_uri(image),
                       keys[] = {spim_key_in("", "%d %d", setup, id_in(time)),
                                 spim_key_in("", "%d", setup)};
        for (int i = 0; i < SPIM_COUNT(keys); i++)
            if (!json_object_get(bdv->images, keys[i].text) &&
                json_object_set_new(bdv->images, keys[i].text,
                                    json_string_nocheck(own.text + strspn(own.text, "/"))))
                return spim_fail_memory(err, "the list of volumes");
    }
    return SPIM_OK;
}

static spim_status find_container(const spim_xml *root, const spim_xml *loader, const char *path,
                                  char **container, spim_tree_starter *start, spim_error *err)
{
    static const struct {
        const char *name;
        spim_tree_starter start;
    } kinds[] = {{"n5", spim_n5_start}, {"hdf5", spim_hdf5_start}, {"zarr", spim_zarr_start}};
    const char *format = spim_xml_attribute(loader, "format"), *name = NULL;
    for (int i = 0; i < SPIM_COUNT(kinds) && !name; i++) {
        if (format && !spim_contains_word(format, kinds[i].name)) continue;
        name = spim_xml_child_text(loader, kinds[i].name);
        *start = kinds[i].start;
    }
    if (!name)
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "'%s' loads its images with '%.60s', which spimray does not read; open the "
            "images themselves, or resave them as HDF5, N5 or OME-Zarr in BigStitcher",
            path, format ? format : "an unknown loader");
    const char *base = spim_xml_child_text(root, "BasePath");
    *container = locate(path, base ? base : "", name);
    if (!*container) return spim_fail_memory(err, "a path");
    if (spim_path_exists(*container) || spim_path_is_url(*container)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_IO,
                     "'%s' has its images in '%s', which is missing; put it beside the XML", path,
                     name);
}

spim_status spim_bdv_read_document(const spim_xml *root, const char *path, spim_bdv *bdv,
                                   spim_error *err)
{
    const spim_xml *sequence = spim_xml_child(root, "SequenceDescription");
    const spim_xml *setups = spim_xml_child(sequence, "ViewSetups");
    SPIM_TRY(read_setups(setups ? setups : sequence, bdv, err));
    SPIM_TRY(read_times(spim_xml_child(sequence, "Timepoints"), path, bdv, err));
    return read_views(root, spim_xml_child(sequence, "MissingViews"), path, bdv, err);
}

spim_status spim_bdv_read_xml(const char *path, spim_bdv *bdv, char **container,
                              spim_tree_starter *start, spim_error *err)
{
    spim_xml *root;
    *container = NULL;
    SPIM_TRY(spim_xml_load(path, &root, err));
    const spim_xml *loader = spim_xml_find(root, "SequenceDescription/ImageLoader");
    spim_status status = find_container(root, loader, path, container, start, err);
    if (!status && *start == spim_zarr_start) status = read_images(loader, path, bdv, err);
    if (!status) status = spim_bdv_read_document(root, path, bdv, err);
    spim_xml_destroy(root);
    return status;
}
