/* The HDF5 library serves one thread at a time, and prints its errors unless it is told not to. */
#ifndef SPIM_FORMATS_HDF5_SESSION_H
#define SPIM_FORMATS_HDF5_SESSION_H

#include <hdf5.h>

#include "formats/tree/tree.h"

/* Every call of the library lies between these two, which do not nest. */
typedef struct {
    H5E_auto2_t printer;
    void *printer_user;
} spim_hdf5_session;

spim_hdf5_session spim_hdf5_enter(void);
void spim_hdf5_leave(spim_hdf5_session session);

/* The library fails alike for what it cannot read and for what is not there. This tells an error
 * scope of the former, and so does leaving. */
void spim_hdf5_note_system_error(void);
/* The deepest cause of the last call's failure. */
spim_phrase spim_hdf5_reason(void);
/* Negative if there is no such object. */
hid_t spim_hdf5_object(const spim_tree *tree, const char *path);

/* hdf5_virtual.c: the part of a virtual dataset whose sources are gone. The library would give the
 * fill value there. */
typedef struct {
    spim_key file; /* the first of them; "" if none is */
    hsize_t first[SPIM_MAX_RANK], last[SPIM_MAX_RANK];
} spim_hdf5_gap;

spim_status spim_hdf5_find_gap(hid_t dataset, hid_t creation, spim_hdf5_gap *gap, spim_error *err);

spim_status spim_hdf5_array(spim_tree *tree, const char *path, spim_key name, spim_chunked **out,
                            spim_error *err);

#endif
