"""The files of points, tracks and traces: where they put things, and how people save them."""

from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import spimray as package

SPACING = (2, 0.5, 0.25)
SPOT = np.zeros((12, 40, 80), np.uint8)
SPOT[3:6, 19:24, 34:43] = 1  # about voxel (38, 21, 4), whose centre is at (9.625, 10.75, 9)
LOOK = {"window": (0, 1), "background": "transparent", "size": 120, "layers": ()}

TRACKMATE_CSV = """LABEL,ID,TRACK_ID,POSITION_X,POSITION_Y,POSITION_Z,POSITION_T,FRAME,VISIBILITY
Label,Spot ID,Track ID,X,Y,Z,T,Frame,Visibility
Label,Spot ID,Track ID,X,Y,Z,T,Frame,Visibility
,,,({0}),({0}),({0}),(sec),,
ID1,1,None,{1},0.7,0,1
ID2,2,,1,1,1,0.7,0,0
"""
TRACKMATE_XML = """<?xml version="1.0"?><TrackMate><Model spatialunits="{0}"><AllSpots>
<SpotsInFrame><Spot ID="1" FRAME="0" POSITION_X="{1}" POSITION_Y="{2}" POSITION_Z="{3}"/>
</SpotsInFrame></AllSpots></Model><Settings>
<ImageData pixelwidth="{4}" pixelheight="{5}" voxeldepth="{6}"/></Settings></TrackMate>"""
MEASURED = "t,channel,label,x_um,y_um,z_um,x_voxels,y_voxels,z_voxels\n0,0,1,,,,38.5,21.5,4.5"
NAPARI = "index,axis-0,axis-1,axis-2\n0.0,4,21,38"
IN_FILE = {
    "napari": NAPARI,
    "napari with time": "index,axis-0,axis-1,axis-2,axis-3\n0,0,4,21,38\n1,1,0,0,0",
    "TrackMate's table": TRACKMATE_CSV.format("micron", "9.5,10.5,8"),
    "TrackMate's table in pixels": TRACKMATE_CSV.format("pixel", "38,21,4"),
    "TrackMate's XML in nm": TRACKMATE_XML.format("nm", 9500, 10500, 8000, 250, 500, 2000),
    "TrackMate's XML in pixels": TRACKMATE_XML.format("pixel", 38, 21, 4, 1, 1, 1),
    "TrackMate's tracks": '<Tracks spaceUnits="µm"><particle><detection t="0" x="9.5" y="10.5" '
    'z="8"/></particle></Tracks>',
}
IN_SCENE = {
    "plain": "x,y,z\n9.625,10.75,9\n",
    "measured without a voxel size": MEASURED,
    "another order": "Z_um,name,Y_um,X_um\n9,a,10.75,9.625",
    "units in names": "X (µm),Y [um],Z (μm)\n9.625,10.75,9",
    "a row of units": "x,y,z\nnm,nm,nm\n9625,10750,9000",
    "semicolons and commas": "sep=;\r\nx;y;z\r\n9,625;10,75;9\r\n",
    "tabs, a mark and old line ends": "\ufeffx\ty\tz\r9.625\t10.75\t9\r",
    "quotes": '"note","x","y","z"\n"a, ""b""\nc","9,625", "10,75" ,9',
    "a title and empty rows": "The x y z of spots,,\n,,\n\nx,y,z,,\n,,\n9.625,10.75,9,,\n\n# end",
    "NumPy's": "# x y z\n9.625e+00  1.075e+01 9\n",
}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def alpha(data, text=None, kind="points", **options):
    if text is not None:
        Path("marks").write_bytes(text if isinstance(text, bytes) else text.encode())
        options[kind] = "marks"
    return package.render(data, **LOOK | options).rgba[..., 3] / 255


def check_on_spot(text, kind="points", **options):
    for view in ("xy", "zy"):
        marked = alpha(SPOT * 0, text, kind, view=view, point_size=2, **options)
        expected = ndimage.center_of_mass(
            alpha(SPOT, view=view, mode="sum", **options | {"window": (0, 20)})
        )
        assert_allclose(ndimage.center_of_mass(marked), expected, atol=0.25)


@pytest.mark.parametrize("text", (IN_FILE | IN_SCENE).values(), ids=list(IN_FILE | IN_SCENE))
def test_every_table_marks_the_same_voxel(text):
    check_on_spot(text, spacing=SPACING)


@pytest.mark.parametrize(
    "text", ["# a\n7 1 9.5\t10.5  8 1 -1\r\n", "n;t;x;y;z;r;p\n1;1;9,5;10,5;8;1;0"]
)
def test_a_trace_marks_it_too(text):
    check_on_spot(text, "swc", spacing=SPACING)


def test_trackmates_own_voxel_size_serves_a_volume_that_has_none():
    check_on_spot(IN_FILE["TrackMate's XML in nm"])


@pytest.mark.parametrize(
    "options",
    [
        {"filter": ["crop:start=9,4,1", "flip:axis=x"]},
        {"filter": "transpose"},
        {"deskew": "angle=35:step=1"},
        {"translate": "3,2,1"},
    ],
)
def test_indices_follow_their_voxels(options):
    check_on_spot(NAPARI, spacing=SPACING, **options)


def test_three_numbered_axes_of_a_flat_time_lapse_begin_with_time():
    flat = np.zeros((5, 40, 40), np.uint8)
    shown = [alpha(flat, NAPARI, axes="TYX", size=40, time=t)[21, 38] for t in range(5)]
    assert shown == [0, 0, 0, 0, 1]


def test_a_trace_tapers_between_its_radii_in_any_order():
    text = "5 3 31.5 19.5 9 1 2\n2 1 7.5 19.5 9 3 -1"
    widths = alpha(np.zeros((20, 40, 40), np.uint8), text, "swc").sum(0) / 3
    x = (np.arange(120) + 0.5) / 3
    assert_allclose(widths[27:93], np.interp(x, [8, 32], [6, 2])[27:93], atol=0.1)


def test_a_branch_in_a_table_joins_the_nearest_and_says_so():
    rows = "0,20,5", "1,10,15", "1,30,15", "2,30,35", "2,10,35"
    text = "Track ID,frame,x,y\n" + "".join(f"cell A,{row}\n" for row in rows)
    with pytest.warns(package.ResultWarning, match="joining each point to the nearest"):
        shown = alpha(np.zeros((40, 40), np.uint8), text, "tracks", size=40, point_size=6)
    assert_array_equal(shown[[10, 10, 25, 25, 25], [15, 25, 10, 30, 20]] > 0, [1, 1, 1, 1, 0])


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("x,y,z\n1,1,1\n2,,2\nNaN,3,3", "lacks a coordinate or the time in 2 of its rows"),
        ("x,y,z\n1000,1,1", "lie outside the volume, which spans 80 x 40 x 12 voxels"),
        ("name,x,y,z\n-,-,-,-\na,1,1,1\nTotal:,1,1,1", "a row 'Total:', which is left out"),
        ("x,y,slice\n1,1,1", "has no column z"),
    ],
)
def test_what_is_left_out_or_guessed_is_said(text, warning):
    with pytest.warns(package.ResultWarning, match=warning):
        alpha(SPOT, text)


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("points", "1,2,3\n4,5,6", "no row names the columns x_um,y_um,z_um or x,y,z"),
        ("points", "x,y,z\n1,5,2,5,3,5", "line 2: it has 6 cells.*decimal commas"),
        ("points", "x,y,z\n\n1,2,3 µm", "line 3: '3 µm' in column 3 is no plain number"),
        ("points", "x;y;z\n1.234,5;2;3", "marks between thousands"),
        ("points", "x;y;z\n1.234;2,5;3", "'2,5' has another decimal mark than '1.234'"),
        ("points", 'x,y,z\n"1,234",2,3', "may part thousands or decimals"),
        ("points", "x,y,z,t\n1,2,3,0.25", "line 2: the time 0.25 is no time point"),
        ("points", "x,y,z\n1,2,inf", "no number within"),
        ("points", "x,y,z\n1,2,", "each of its rows lacks a coordinate"),
        ("points", "x,y,z,X\n1,2,3,4", "two columns are named 'X'"),
        ("points", 'x,y,z\n"1,2,3\n', "line 2: a quote is left open"),
        ("points", "x,y,z\n" + "1," * 20000, "a row may have 16384 cells"),
        ("points", "x,y,z\n1,2,3".encode("utf-16"), "save it as CSV, in UTF-8"),
        ("points", "axis-0,axis-1,axis-2,axis-3,axis-4\n", "may be the channel"),
        ("points", "<OME/>", "begins with <OME>, and not TrackMate's"),
        ("points", "<TrackMate>\n<Model>", "line 2: no element found"),
        ("points", '<!DOCTYPE a [<!ENTITY b "c">]><TrackMate/>', "may declare entities"),
        ("tracks", "x,y,z\n1,2,3", "no column 'track'"),
        ("tracks", "track,t,x,y,z\n" + "0,0,1,2,3\n" * 4097, "more than 4096 points at one time"),
        ("swc", "x,y,z\n1,2,3", "it is no SWC file"),
        ("swc", "1 1 0 0 0 1 -1\n2 1 0 0", "line 2: a node needs seven numbers"),
        ("swc", "1 1 0 0 0 1 9", "there is no node 9"),
        ("swc", "1 1 0 0 0 1 -1\n1 1 0 0 0 1 -1", "two points have the number 1"),
        ("swc", "1 1 0 0 0 1 3\n2 1 0 0 0 1 1\n3 1 0 0 0 1 2", "is its own ancestor"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_its_cause(kind, text, cause):
    with pytest.raises(package.FormatError, match=f"cannot read 'marks': .*{cause}"):
        alpha(SPOT, text, kind)


def ends_of_real_links(path):
    """As x, y, z in the file's own unit, read without the library."""
    if path.suffix == ".swc":
        nodes = {row[0]: row for row in np.loadtxt(path)}
        return [(row[2:5], nodes[row[6]][2:5]) for row in nodes.values() if row[6] > 0]
    if path.suffix == ".csv":
        rows = np.loadtxt(path, delimiter=",", skiprows=4, usecols=(2, 8, 4, 5, 6))
        rows = rows[np.lexsort(rows.T[1::-1])]
        return [(a[2:], b[2:]) for a, b in pairwise(rows) if a[0] == b[0]]
    root = ElementTree.parse(path)
    spots = {s.get("ID"): [float(s.get(f"POSITION_{x}")) for x in "XYZ"] for s in root.iter("Spot")}
    kept = {track.get("TRACK_ID") for track in root.iter("TrackID")}
    edges = (e for t in root.iter("Track") if t.get("TRACK_ID") in kept for e in t.iter("Edge"))
    return [(spots[e.get("SPOT_SOURCE_ID")], spots[e.get("SPOT_TARGET_ID")]) for e in edges]


@pytest.mark.parametrize(
    "name",
    "axon_snt.swc dendrites_trees.swc fly_neuron_navis.swc celegans_trackmate.xml "
    "faketracks_trackmate.xml spots_trackmate.csv".split(),
)
def test_real_files_are_drawn_along_all_their_links_and_nowhere_else(data, name):
    path = data / "annotations" / name
    ends = np.array(ends_of_real_links(path))
    side = 1.0 if name.startswith("spots") else np.ceil(ends.max() * 1.1) / 250
    shape = np.ceil(ends.max((0, 1)) / side).astype(int)[::-1] + 2
    options = {"swc" if path.suffix == ".swc" else "tracks": path, "point_size": 3 * side}
    shown = alpha(np.zeros(shape, np.uint8), spacing=(side,) * 3, size=None, **options) > 0
    expected = np.zeros_like(shown)
    u, v, _ = (np.linspace(ends[:, 0], ends[:, 1], 300) / side + 0.5).astype(int).T
    expected[v, u] = True
    assert ndimage.binary_dilation(shown)[expected].all()
    assert ndimage.distance_transform_edt(~expected)[shown].max() < 4
