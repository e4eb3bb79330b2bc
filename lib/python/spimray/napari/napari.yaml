name: spimray
display_name: spimray
contributions:
  commands:
    - id: spimray.reader
      python_name: spimray.napari._reading:reader_for
      title: Open with spimray
    - id: spimray.filter
      python_name: spimray.napari._widgets:filter_widget
      title: Filter with spimray
    - id: spimray.render
      python_name: spimray.napari._widgets:render_widget
      title: Render with spimray
  readers:
    - command: spimray.reader
      accepts_directories: true
      filename_patterns:
        ["*.tif", "*.tiff", "*.btf", "*.lsm", "*.stk", "*.czi", "*.nd2", "*.lif", "*.ims", "*.h5",
         "*.xml", "*.zarr", "*.zip", "*.n5", "*.klb", "*.nrrd", "*.nhdr", "*.nii", "*.nii.gz",
         "*.mrc", "*.map", "*.dv", "*.raw", "*.txt", "*.ome", "*.tf8", "*.hdf5"]
  widgets:
    - command: spimray.filter
      display_name: Filter with spimray
    - command: spimray.render
      display_name: Render with spimray
