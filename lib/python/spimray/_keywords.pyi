# Written by ./dev docs from the library's tables, for editors and type checkers.
from typing import Any, Literal, TypedDict

class Timeless(TypedDict, total=False):
    spacing: Any
    """(dz, dy, dx) in µm."""
    pipeline: Any
    """A file of filter steps."""
    channels: Any
    """The channels to show, by number or name, counted across all inputs; by default all but
        those that the file marks as inactive."""
    series: Any
    """Which image of a file that holds several; all joins its tiles or views. By default the
        first, or all of a list of tiles."""
    level: Any
    """The level of the file's pyramid; the finest by default."""
    reduce: Any
    """Downsample by these factors; by default, only as far as the device's memory demands."""
    exact: bool | str | None
    """Stream a volume that is over budget through in bricks, instead of downsampling it."""
    voxel_size: Any
    """The voxel size in µm, instead of the file's."""
    translate: Any
    """Move the inputs, in µm: a triple for each, and if you like one more for the labels."""
    tile_shifts: Any
    """Move the tiles, in µm: a triple for each series, as stitching finds them."""
    placement: Literal["shared", "separate"] | Any
    """Lay the inputs where and when their files say, or each as if it were alone."""
    deskew: Any
    """Straighten a stage-scanned stack; S is the stage's travel per plane in µm, dz by default.
        Without it, as the file states; none leaves the planes raw."""
    interpolation: Literal["linear", "nearest"] | Any
    """How values between voxel centres are found."""
    labels: Any
    """A label volume to draw over the data, with a colour for each label."""
    filter: Any
    """A step of the pipeline; 'spimray filters' lists them."""
    pattern: Any
    """Where time, channel and z stand in a folder's file names, as in ch{c}_stack{t}; {t:order}
        ignores gaps."""
    input_axes: Any
    """The axes of a plain TIFF or array, slowest first, as in TZC."""
    dataset: Any
    """The array to read inside HDF5, N5 or Zarr, or a LIF's image."""
    raw: Any
    """Read the file as bare voxels."""
    view: Literal["xy", "xz", "zy"] | Any
    """The view that the turns start from."""
    azimuth: Any
    """Turn about the picture's vertical axis."""
    elevation: Any
    """Then raise the camera."""
    roll: Any
    """Then turn about the line of sight."""
    center: Any
    """The point in the middle of the picture, in µm; the cropped box's middle by default."""
    size: Any
    """The picture's size in pixels; the box's outline by default."""
    pixel_size: Any
    """A pixel's side in µm; by default the box fits the size, or else a pixel is a voxel."""
    zoom: Any
    """Magnify, once size and pixel size are settled."""
    perspective: Any
    """The vertical field of view; 0 is orthographic."""
    rays: Literal["fewest", "dense"] | Any
    """In max, depth and min: as few as meet every voxel, or more in perspective and with
        nearest."""
    modelview: Any
    """16 numbers, row by row; with projection, it replaces all camera options but size."""
    projection: Any
    """16 numbers, row by row, as in OpenGL."""
    crop: Any
    """Keep these voxels; any end may be left out."""
    slab: Any
    """Keep a slab T µm thick about the centre, across the line of sight."""
    clip: Any
    """Keep the points p with n·p ≤ o, in µm."""
    mode: Literal["max", "attenuated", "iso", "blend", "mean", "sum", "min", "depth", "slice", "lit"] | Any
    """What a ray computes."""
    window: Any
    """The values shown as black and as full; an end may be a percentile (99.9%) or left out. By
        default the file's, if it suits; auto goes by the data alone."""
    gamma: Any
    """The power of the windowed value; below 1 lifts dim parts."""
    color: Any
    """A name, #rrggbb, a colour map, an ImageJ .lut file or none; by default gray for one
        channel, else the file's colours or a colour-blind-safe set."""
    attenuation: Any
    """How strongly the mode attenuated dims what lies behind."""
    opacity: Any
    """How dense the specimen is: by default 100 in blend, 600 in lit."""
    opacity_curve: Any
    """In lit, the opacity a at each place n of the window, from 0 to 1; n² by default."""
    light: Any
    """In lit: shading and shadows, none, or the key light's angles to the right and above."""
    iso: Any
    """The level of the mode iso; by default the specimen's outline, or a given window's middle."""
    smooth: Any
    """Blur the normals of iso and lit over R voxels."""
    occlusion: bool | str | None
    """Darken the creases in the modes iso and blend."""
    see_through: bool | str | None
    """Let channels and labels show through surfaces and lit volumes."""
    label_style: Literal["flat", "lit", "outline"] | Any
    """How labels are drawn; by default lit in the mode lit, else flat."""
    label_ids: Any
    """Show only these labels, or none; a range has both its ends."""
    label_opacity: Any
    """How far labels cover what lies under them; by default flat ones by half over data, else
        fully."""
    label_overlay: bool | str | None
    """Draw the labels that filters make over the signal that they come from, not in its place."""
    tile_colors: bool | str | None
    """In max and slice, colour each tile unlike its neighbours, so that a misfit shows double."""
    background: Any
    """A name, #rrggbb or transparent."""
    bits: Literal["8", "16"] | Any
    """The bits of each colour component."""
    invert: bool | str | None
    """Show the channels as inks on white."""
    points: Any
    """Draw balls, from a CSV with x,y,z in µm, or one of --measure, napari or TrackMate."""
    tracks: Any
    """Draw lines up to the time point, from such a CSV with a column track, or TrackMate's XML."""
    tail: Any
    """How many time points the tracks reach back; all by default."""
    swc: Any
    """Draw neuron traces, with their radii."""
    point_size: Any
    """A ball's diameter in µm, three times a track's; as suits their number by default."""
    point_color: Any
    """Their colour, or the map for color-by; by default one that no channel has, and one for
        each track."""
    color_by: Any
    """Colour them by a column of numbers, or by z, t or track."""
    supersample: Any
    """Smooth edges: each pixel is the mean of N by N."""
    panels: Literal["none", "ortho", "channels"] | Any
    """xy, xz and zy at one scale, or each channel and their merge, in one picture."""
    columns: Any
    """The channels' panels in a row; as suits the size by default."""
    margins: Any
    """Pixels around each panel, within the size; with a legend and no size, as the overlays
        need."""
    scale_bar: Any
    """A scale bar of a round length, or of one such as 50 (µm), 500nm or 2mm."""
    box: bool | str | None
    """The cropped box, with ticks."""
    tile_outlines: bool | str | None
    """Each tile's edges, with its series number."""
    axes: bool | str | None
    """Arrows along x, y and z."""
    color_bar: bool | str | None
    """Each channel's colours, with the values they stand for."""
    channel_names: Any
    """The channels' names in their colours: the file's, or these."""
    time_stamp: bool | str | None
    """The time since the first time point."""
    time_interval: Any
    """From one time point to the next, instead of the file's."""
    text: Any
    """A caption in UTF-8, which may have several lines."""
    font_size: Any
    """The size of the overlays' type and lines; it grows with the picture by default."""

class Options(Timeless, total=False):
    time: Any
    """The time point."""

class Start(Options, total=False):
    device: int | str | None
    device_memory: int | str | None
    scene: Any
    allow_code: bool
    allow_network: bool
