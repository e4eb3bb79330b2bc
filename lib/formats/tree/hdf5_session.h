/* The HDF5 library serves one thread at a time, and prints its errors unless it is told not to. */
#ifndef SPIM_FORMATS_HDF5_SESSION_H
#define SPIM_FORMATS_HDF5_SESSION_H

#define H5Dread_chunk_vers 1 /* HDF5 2 has a second, with another signature */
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
/* Fails with the deepest cause of the last call's failure. */
spim_status spim_hdf5_fail(spim_error *err);
spim_status spim_hdf5_open(const char *path, hid_t *out, spim_error *err);
/* *out is negative if there is no such object. One that cannot be opened is an error. */
spim_status spim_hdf5_object(const spim_tree *tree, const char *path, hid_t *out, spim_error *err);

/* hdf5_heap.c: adds all `count` texts of an attribute or dataset whose type has a variable length.
 * The message of a failure gives the cause alone. */
enum { SPIM_HDF5_MOST_VALUES = 32 };
spim_status spim_hdf5_read_texts(hid_t holder, hid_t type, size_t count, spim_names *texts,
                                 spim_error *err);

/* hdf5_virtual.c: the part of a virtual dataset whose sources are gone. The library would give the
 * fill value there. */
typedef struct {
    spim_key file; /* the first of them; "" if none is */
    hsize_t first[SPIM_MAX_RANK], last[SPIM_MAX_RANK];
} spim_hdf5_gap;

/* Refuses a dataset that is made of itself, on which the library would crash. */
spim_status spim_hdf5_find_gap(hid_t dataset, const char *name, spim_hdf5_gap *gap,
                               spim_error *err);

spim_status spim_hdf5_array(spim_tree *tree, const char *path, spim_key name, spim_chunked **out,
                            spim_error *err);

#endif
