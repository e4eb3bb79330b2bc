/* HDF5 files from the scripts that hdf5_script.py makes. */
#ifndef SPIM_TESTS_FUZZ_HDF5_SCRIPT_H
#define SPIM_TESTS_FUZZ_HDF5_SCRIPT_H

#include <hdf5.h>

#include "fuzz.h"

#define FUZZ_HDF5_SCRIPT "HDF5 script"

/* Changes `script`, which has a zero after its end. Adds to `filled` the datasets whose voxels
 * the library alone has stored. */
void fuzz_write_hdf5(const char *path, spim_bytes script, spim_names *filled);

#endif
