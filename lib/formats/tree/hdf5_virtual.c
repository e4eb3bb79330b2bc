/* Whether the files that a virtual HDF5 dataset is made of are there. */
#include "formats/tree/tree.h"

#if SPIM_HAS_HDF5

#include <stdlib.h>

#include "formats/tree/hdf5_session.h"
#include "os/path.h"
#include "os/system.h"

enum { DEEPEST = 8 }; /* of virtual datasets within each other */

static hid_t open_in(const char *path, const char *name)
{
    hid_t file;
    if (spim_hdf5_open(path, &file, NULL)) return H5I_INVALID_HID;
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    H5Fclose(file);
    return dataset;
}

/* It looks where the library does: beside the file, and in the working folder. *out is negative if
 * the dataset is not there. */
static spim_status open_source(hid_t own_file, const char *file, const char *name, hid_t *out,
                               spim_error *err)
{
    if (strcmp(file, ".") == 0) {
        *out = H5Dopen2(own_file, name, H5P_DEFAULT);
        return SPIM_OK;
    }
    char own[4096] = "";
    H5Fget_name(own_file, own, sizeof own);
    const char *relative = spim_path_is_absolute(file) ? spim_path_name(file) : file;
    char *beside = spim_path_beside(own, relative);
    if (!beside) return spim_fail_memory(err, "a path");
    const char *const places[] = {beside, file, relative};
    for (int i = 0; i < SPIM_COUNT(places) && *out < 0; i++) *out = open_in(places[i], name);
    free(beside);
    return SPIM_OK;
}

static void widen(spim_hdf5_gap *gap, hid_t creation, size_t mapping, spim_key file)
{
    hsize_t first[H5S_MAX_RANK] = {0}, last[H5S_MAX_RANK] = {0};
    const hid_t part = H5Pget_virtual_vspace(creation, mapping);
    const bool is_bounded = H5Sget_select_bounds(part, first, last) >= 0;
    H5Sclose(part);
    for (int dim = 0; dim < SPIM_MAX_RANK; dim++) {
        if (!*gap->file.text || first[dim] < gap->first[dim]) gap->first[dim] = first[dim];
        if (!is_bounded) last[dim] = H5S_UNLIMITED;
        if (last[dim] > gap->last[dim]) gap->last[dim] = last[dim];
    }
    if (!*gap->file.text) gap->file = file;
}

/* NOLINTNEXTLINE(misc-no-recursion): it ends at DEEPEST */
static spim_status find_gap(hid_t dataset, int depth, spim_hdf5_gap *gap, spim_error *err)
{
    if (depth > DEEPEST)
        return spim_fail(err, SPIM_ERR_FORMAT, "it is made of itself, or nested over %d deep",
                         DEEPEST);
    const hid_t creation = H5Dget_create_plist(dataset), own_file = H5Iget_file_id(dataset);
    size_t count = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL) H5Pget_virtual_count(creation, &count);
    spim_status status = SPIM_OK;
    for (size_t i = 0; i < count && !status; i++) {
        spim_key file = {""}, name = {""};
        H5Pget_virtual_filename(creation, i, file.text, sizeof file.text - 1);
        H5Pget_virtual_dsetname(creation, i, name.text, sizeof name.text - 1);
        /* Names with a counter stand for as many as there are. */
        if (strchr(file.text, '%') || strchr(name.text, '%')) continue;
        hid_t source = H5I_INVALID_HID;
        spim_hdf5_gap within = {{""}};
        status = open_source(own_file, file.text, name.text, &source, err);
        if (source < 0) within.file = spim_key_in("", "'%s' of '%s'", name.text, file.text);
        if (source >= 0) status = find_gap(source, depth + 1, &within, err);
        H5Dclose(source);
        if (*within.file.text) widen(gap, creation, i, within.file);
    }
    H5Fclose(own_file);
    H5Pclose(creation);
    return status;
}

spim_status spim_hdf5_find_gap(hid_t dataset, const char *name, spim_hdf5_gap *gap, spim_error *err)
{
    if (spim_os_variable("HDF5_VDS_PREFIX")) return SPIM_OK;
    const spim_status status = find_gap(dataset, 0, gap, err);
    if (status != SPIM_ERR_FORMAT) return status;
    return spim_fail_within(err, status, "the virtual dataset '%s' cannot be read", name);
}

#endif
