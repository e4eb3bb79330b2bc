# An environment holds one HDF5, and its other packages are built for either of these.
hdf5: ["1.14", "2"]
libcurl: ["8.18", "8"]
zip_keys: [[hdf5, libcurl]]
