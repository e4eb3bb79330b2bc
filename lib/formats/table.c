/* The formats that can be read, and the choice among them by an input's content. */
#include <stdlib.h>

#include "formats/common/store.h"
#include "formats/format.h"
#include "formats/png.h"
#include "os/file.h"
#include "os/path.h"

static const spim_format_row *const formats[] = {
    &spim_format_tiff, &spim_format_hdf5, &spim_format_nrrd,
    &spim_format_npy,  &spim_format_bdv,  &spim_format_ome_companion,
    &spim_format_zarr, &spim_format_n5,   &spim_format_spimdata};

#define MAGIC(text) text, sizeof(text) - 1

/* Formats that are only recognised. */
static const struct {
    const char *name, *magic;
    size_t length;
    const char *ending;
} foreign[] = {{"Zeiss CZI", MAGIC("ZISRAWFILE"), ".czi"},
               {"Nikon ND2", MAGIC("\xDA\xCE\xBE\x0A"), ".nd2"},
               {"Leica LIF", MAGIC("\x70\0\0\0"), ".lif"},
               {"Olympus OIR", MAGIC("OLYMPUSRAWFORMAT"), ".oir"},
               {"Olympus OIB or Zeiss ZVI", MAGIC("\xD0\xCF\x11\xE0"), ".oib"},
               {"Hamamatsu DCIMG", MAGIC("DCIMG"), ".dcimg"}};

static spim_status refuse_file(const char *path, const char *head, spim_error *err)
{
    for (int i = 0; i < SPIM_COUNT(foreign); i++)
        if (memcmp(head, foreign[i].magic, foreign[i].length) == 0 ||
            spim_path_ends_with(path, foreign[i].ending))
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "'%s' is a %s file, which spimray does not read; convert it with "
                             "Bio-Formats: 'bfconvert IN OUT.ome.tif', 'bioformats2raw IN "
                             "OUT.ome.zarr', or Fiji's importer",
                             path, foreign[i].name);
    bool may_be_scene =
        spim_png_probe((const unsigned char *)head, SPIM_PROBE_BYTES) || head[0] == '{';
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' is not a TIFF, HDF5, BigDataViewer, NRRD or NumPy file; %s", path,
                     may_be_scene ? "if it holds a scene, open it with --scene"
                                  : "describe bare voxels with --raw, or convert it with Fiji");
}

static const spim_format_row *row_for_head(const char *head)
{
    for (int i = 0; i < SPIM_COUNT(formats); i++)
        if (formats[i]->probe && formats[i]->probe(head)) return formats[i];
    return NULL;
}

static bool is_marker(const char *path)
{
    for (int i = 0; i < SPIM_COUNT(formats); i++)
        for (const char *const *marker = formats[i]->markers; *marker; marker++)
            if (strcmp(spim_path_name(path), *marker) == 0) return true;
    return false;
}

bool spim_format_recognises(const char *path, const char head[SPIM_PROBE_BYTES])
{
    for (int i = 0; i < SPIM_COUNT(foreign); i++)
        if (memcmp(head, foreign[i].magic, foreign[i].length) == 0) return true;
    return row_for_head(head) || is_marker(path);
}

static spim_status choose_for_file(spim_shared_input *input, spim_error *err)
{
    char head[SPIM_PROBE_BYTES] = {0};
    spim_file *file;
    SPIM_TRY(spim_file_open(input->path, &file, err));
    spim_status status =
        spim_file_read(file, 0, head, spim_size_min(sizeof head - 1, file->size), err);
    spim_file_close(file);
    if (status) return status;
    input->row = row_for_head(head);
    return input->row ? SPIM_OK : refuse_file(input->path, head, err);
}

static spim_status find_marker(spim_shared_input *input, spim_store *store, spim_error *err)
{
    for (int i = 0; i < SPIM_COUNT(formats) && !input->row; i++)
        for (const char *const *marker = formats[i]->markers; *marker && !input->row; marker++) {
            spim_bytes found;
            SPIM_TRY(spim_store_metadata(store, *marker, &found, err));
            if (found.data) input->row = formats[i];
            free(found.data);
        }
    input->container.is_tree = input->row;
    if (input->row) return SPIM_OK;
    input->row = &spim_format_folder;
    if (!spim_path_is_url(input->path)) return SPIM_OK;
    return spim_fail(
        err, SPIM_ERR_IO,
        "there is no Zarr or N5 store at '%s', or it is not public; check the address. "
        "Other formats must be downloaded first",
        input->path);
}

static spim_status choose_for_folder(spim_shared_input *input, spim_error *err)
{
    spim_store *store;
    SPIM_TRY(spim_store_create(input->path, input->interrupt, &store, err));
    spim_status status = find_marker(input, store, err);
    spim_store_destroy(store);
    return status;
}

static spim_status move_path(spim_shared_input *input, char *path, spim_error *err)
{
    if (!path) return spim_fail_memory(err, "a path");
    free(input->path);
    input->path = path;
    return SPIM_OK;
}

/* A glob that matches one thing stands for it. */
static spim_status resolve_glob(spim_shared_input *input, spim_error *err)
{
    spim_names matches = {0};
    spim_status status = spim_names_matching(&matches, input->path, err);
    if (!status && !matches.count)
        status = spim_fail(err, SPIM_ERR_IO, "no file matches '%s'", input->path);
    if (!status && matches.count == 1)
        status = move_path(input, spim_text_copy(matches.items[0]), err);
    if (matches.count > 1) input->row = &spim_format_folder;
    spim_names_clear(&matches);
    return status;
}

spim_status spim_format_choose(spim_shared_input *input, spim_error *err)
{
    bool is_url = spim_path_is_url(input->path);
    if (input->raw) input->row = &spim_format_raw;
    if (!input->row && !is_url && !spim_path_exists(input->path) && strpbrk(input->path, "*?["))
        SPIM_TRY(resolve_glob(input, err));
    if (input->row) return SPIM_OK;
    /* A file dialog cannot pick a folder, so the file that marks it stands for it. */
    if (is_marker(input->path) && (is_url || spim_path_exists(input->path)))
        SPIM_TRY(move_path(input, spim_path_folder(input->path), err));
    return is_url || spim_path_is_folder(input->path) ? choose_for_folder(input, err)
                                                      : choose_for_file(input, err);
}
