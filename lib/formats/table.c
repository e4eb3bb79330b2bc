/* The formats that can be read, and the choice among them by an input's content. */
#include <stdlib.h>

#include "formats/common/store.h"
#include "formats/format.h"
#include "formats/png.h"
#include "os/file.h"
#include "os/path.h"

/* A server is asked for markers in this order. An NDTiff is a TIFF too, and the last three have no
 * signature. */
static const spim_format_row *const formats[] = {
    &spim_format_zarr,          &spim_format_n5,
    &spim_format_spimdata,      &spim_format_ndtiff,
    &spim_format_tiff,          &spim_format_hdf5,
    &spim_format_nrrd,          &spim_format_npy,
    &spim_format_bdv_files,     &spim_format_bdv,
    &spim_format_ome_companion, &spim_format_czi,
    &spim_format_nd2,           &spim_format_lif,
    &spim_format_nifti,         &spim_format_mrc,
    &spim_format_klb,           &spim_format_tile_configuration};

#define MAGIC(text) text, sizeof(text) - 1

/* Formats that are only recognised, by their start if they have one, or by their name. */
static const struct {
    const char *name, *ending, *magic;
    size_t length;
} foreign[] = {{"JPEG 2000, or an ND2 of version 1", ".jp2", MAGIC("\0\0\0\x0CjP  ")},
               {"Leica LOF", ".lof", MAGIC("\x70\0\0\0")},
               {"Leica XLEF", ".xlef"},
               {"Olympus OIR", ".oir", MAGIC("OLYMPUSRAWFORMAT")},
               {"Olympus OIB or Zeiss ZVI", ".oib", MAGIC("\xD0\xCF\x11\xE0")},
               {"Olympus OIF", ".oif"},
               {"Hamamatsu DCIMG", ".dcimg", MAGIC("DCIMG")},
               {"3i SlideBook", ".sld"},
               {"3i SlideBook", ".sldy"},
               {"Image Cytometry Standard", ".ics"},
               {"DICOM", ".dcm"},
               {"Analyze", ".hdr"}};

static bool starts_as_foreign(const char *head, int row)
{
    return foreign[row].magic && memcmp(head, foreign[row].magic, foreign[row].length) == 0;
}

static spim_status refuse_file(const char *path, const char *head, spim_error *err)
{
    static const char *const endings[] = {".czi",    ".nd2", ".lif", ".klb", ".nii",
                                          ".nii.gz", ".mrc", ".dv",  ".zip"};
    for (int i = 0; i < SPIM_COUNT(foreign); i++)
        if (starts_as_foreign(head, i) || spim_path_ends_with(path, foreign[i].ending))
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "'%s' is %s, which spimray does not read; " SPIM_BFCONVERT
                             ", from Bio-Formats",
                             path, foreign[i].name);
    for (int i = 0; i < SPIM_COUNT(endings); i++)
        if (spim_path_ends_with(path, endings[i]))
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "'%s' is damaged or misnamed: it does not start as a %s file does",
                             path, endings[i]);
    bool may_be_scene =
        spim_png_probe((const unsigned char *)head, SPIM_PROBE_BYTES) || head[0] == '{';
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' is not a TIFF, nor of another format that spimray reads; %s", path,
                     may_be_scene ? "if it holds a scene, open it with --scene"
                                  : "describe bare voxels with --raw, or " SPIM_BFCONVERT);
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
        if (starts_as_foreign(head, i)) return true;
    return row_for_head(head) || is_marker(path);
}

static spim_status read_head(const char *path, char head[SPIM_PROBE_BYTES], spim_error *err)
{
    spim_file *file;
    SPIM_TRY(spim_file_open(path, &file, err));
    const spim_status status =
        spim_file_read(file, 0, head, spim_size_min(SPIM_PROBE_BYTES - 1, file->size), err);
    spim_file_close(file);
    return status;
}

const spim_format_row *spim_format_of_file(const char *path)
{
    char head[SPIM_PROBE_BYTES] = {0};
    return read_head(path, head, NULL) ? NULL : row_for_head(head);
}

/* Leaves no row for a TIFF that is to be read with its sidecar, as those of a folder are. */
static spim_status choose_for_file(spim_shared_input *input, spim_error *err)
{
    char head[SPIM_PROBE_BYTES] = {0};
    SPIM_TRY(read_head(input->path, head, err));
    input->row = row_for_head(head);
    const bool is_a_part = input->is_in_folder || input->is_listed;
    if (is_a_part &&
        (input->row == &spim_format_tile_configuration || input->row == &spim_format_bdv_files))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' is a list of tiles, and cannot be a tile itself", input->path);
    if (!input->row && is_a_part && spim_png_probe((unsigned char *)head, sizeof head))
        input->row = &spim_format_png_plane;
    if (spim_path_ends_with(input->path, ".raw") && spim_path_may_have_sidecar(input->path))
        input->row = &spim_format_mesospim;
    if (!input->row) return refuse_file(input->path, head, err);
    if (input->row == &spim_format_tiff && !input->pattern &&
        spim_path_may_have_sidecar(input->path))
        input->row = NULL;
    return SPIM_OK;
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
    if (input->row || !spim_path_is_url(input->path)) return SPIM_OK;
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

    spim_names_clear(&matches);
    return status;
}

static spim_status resolve_sidecar(spim_shared_input *input, spim_error *err)
{
    SPIM_TRY(move_path(
        input, strndup(input->path, strlen(input->path) - strlen(SPIM_MESOSPIM_SIDECAR)), err));
    if (spim_path_exists(input->path)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_IO,
                     "'%s" SPIM_MESOSPIM_SIDECAR
                     "' is a mesoSPIM's sidecar and holds no voxels; its "
                     "stack '%s' must lie beside it",
                     input->path, spim_path_name(input->path));
}

/* Leaves no row for what stands for several files. */
static spim_status choose_for_one(spim_shared_input *input, spim_error *err)
{
    const bool is_url = spim_path_is_url(input->path);
    if (!is_url && !spim_path_exists(input->path) && strpbrk(input->path, "*?[")) {
        SPIM_TRY(resolve_glob(input, err));
        if (!spim_path_exists(input->path)) return SPIM_OK;
    }
    if (input->raw) {
        if (!is_url && spim_path_is_folder(input->path)) return SPIM_OK;
        /* The option then describes the tiles. */
        const bool is_list = !input->is_listed && spim_path_ends_with(input->path, ".txt") &&
                             spim_format_of_file(input->path) == &spim_format_tile_configuration;
        input->row = is_list ? &spim_format_tile_configuration : &spim_format_raw;
        return SPIM_OK;
    }
    /* A file dialog cannot pick a folder, so the file that marks it stands for it. */
    if (is_marker(input->path) && (is_url || spim_path_exists(input->path)))
        SPIM_TRY(move_path(input, spim_path_folder(input->path), err));
    if (!is_url && spim_path_ends_with(input->path, SPIM_MESOSPIM_SIDECAR) &&
        spim_path_exists(input->path))
        SPIM_TRY(resolve_sidecar(input, err));
    return is_url || spim_path_is_folder(input->path) ? choose_for_folder(input, err)
                                                      : choose_for_file(input, err);
}

spim_status spim_format_choose(spim_shared_input *input, spim_error *err)
{
    char *only = NULL;
    SPIM_TRY(choose_for_one(input, err));
    if (!input->row && !input->is_in_folder) SPIM_TRY(spim_folder_begin(input, &only, err));
    if (only) SPIM_TRY(move_path(input, only, err));
    if (only) SPIM_TRY(choose_for_one(input, err));
    /* A mesoSPIM's folder may hold its tiles in one such file. */
    input->may_be_tiled = only && input->row == &spim_format_bdv;
    if (input->row) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' is not the volume that its name promises; open it alone", input->path);
}
