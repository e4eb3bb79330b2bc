/* Whether the files that a virtual HDF5 dataset is made of are there. */
#include "formats/tree/tree.h"

#if SPIM_HAS_HDF5

#include <stdlib.h>

#include "formats/tree/hdf5_session.h"
#include "os/path.h"
#include "os/system.h"

static bool holds(const char *path, const char *dataset, hid_t access)
{
    if (!spim_path_exists(path)) return false;
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    if (file < 0) file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    const bool found = H5Oexists_by_name(file, dataset, H5P_DEFAULT) > 0;
    H5Fclose(file);
    return found;
}

/* It looks where the library does: beside the file, and in the working folder. */
static spim_status look_for(hid_t own_file, const char *name, const char *dataset, bool *found,
                            spim_error *err)
{
    *found = strcmp(name, ".") == 0 && H5Oexists_by_name(own_file, dataset, H5P_DEFAULT) > 0;
    if (strcmp(name, ".") == 0) return SPIM_OK;
    char own[4096] = "";
    H5Fget_name(own_file, own, sizeof own);
    const char *relative = spim_path_is_absolute(name) ? spim_path_name(name) : name;
    char *beside = spim_path_beside(own, relative);
    if (!beside) return spim_fail_memory(err, "a path");
    const hid_t access = H5Fget_access_plist(own_file);
    *found = holds(beside, dataset, access) || holds(name, dataset, access) ||
             holds(relative, dataset, access);
    H5Pclose(access);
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

spim_status spim_hdf5_find_gap(hid_t dataset, hid_t creation, spim_hdf5_gap *gap, spim_error *err)
{
    size_t count = 0;
    if (H5Pget_layout(creation) != H5D_VIRTUAL || spim_os_variable("HDF5_VDS_PREFIX"))
        return SPIM_OK;
    H5Pget_virtual_count(creation, &count);
    const hid_t own_file = H5Iget_file_id(dataset);
    spim_status status = SPIM_OK;
    for (size_t i = 0; i < count && !status; i++) {
        spim_key file = {""}, name = {""};
        H5Pget_virtual_filename(creation, i, file.text, sizeof file.text - 1);
        H5Pget_virtual_dsetname(creation, i, name.text, sizeof name.text - 1);
        /* Names with a counter stand for as many as there are. */
        bool found = strchr(file.text, '%') || strchr(name.text, '%');
        if (!found) status = look_for(own_file, file.text, name.text, &found, err);
        if (!found) widen(gap, creation, i, spim_key_in("", "'%s' of '%s'", name.text, file.text));
    }
    H5Fclose(own_file);
    return status;
}

#endif
