"""The faults that fuzzing has found, each as the smallest input of its kind.

A target aborts if the library breaks a promise, such as that a scene comes back from its JSON.
Undefined behaviour that does no visible harm shows only when these run on a sanitized build.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from fuzz.hdf5_script import START, record
from support import containers, files, vendor_files, vendor_tiffs

PLANE = np.ones((2, 2), "u1")


def opened(replay, path="in"):
    """What the target says of `path`, with all files of the test's folder beside it."""
    found = {part: part.read_bytes() for part in Path().rglob("*") if part.is_file()}
    return "\n".join(replay("source", f"path={path}", found))


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"channel-names": ["a,b"]}, "--channel-names=a,b"),
        ({"channel-names": ["auto"]}, "--channel-names=auto"),
        ({"channel-names": "007,True"}, "--channel-names=007,True"),
        ({"center": [-0.0, 1, 2], "window": "-0%:"}, "--center=0,1,2 --window=0%:"),
        ({"text": ["auto"]}, "--text=auto"),
        ({"labels": "caf\uefe9.tif"}, r"--labels='caf\xe9.tif'"),
        ({"labels": "no///a.tif"}, "--labels=no///a.tif"),
        ({"filter": ["flip # a note\ninvert"]}, "--filter=flip --filter=invert"),
    ],
)
def test_a_word_comes_back_from_a_saved_scene(replay, options, flags):
    assert replay("scene", json.dumps({"spimray": 1, **options}))[0] == f"spimray render {flags}"


def test_saved_keyframes_keep_a_leading_zero(replay):
    keys = '[{"frame": 0, "channel-names": "099"}, {"frame": 2}]'
    assert replay("keyframes", keys) == ["frame 1: spimray render --channel-names=099"]


@pytest.mark.parametrize("step", ["math:expr={v", "math:expr=v}"])
def test_a_lone_brace_is_refused(replay, step):
    assert "do not pair up" in replay("filters", files={"steps": step})[0]


def test_ome_xml_that_names_no_page_is_refused(replay):
    text = vendor_tiffs.ome_xml({"SizeZ": 1}, '<TiffData IFD="7"/>')
    files.write_stack("in", PLANE, description=text, metadata=None)
    assert "holds only 0 of the planes that it describes" in opened(replay)


def test_a_plane_at_the_largest_index_is_refused(replay):
    vendor_tiffs.write_micromanager("in", {(0, 0, 2**31 - 1, 0): PLANE, (0, 0, 0, 0): PLANE}, {})
    assert "holds only 2 of the planes that it describes" in opened(replay)


def test_scale_offset_takes_no_values_wider_than_it_can_shift(replay):
    codec = {"id": "HDF5 scale-offset", "elementsize": 16}
    containers.zarr_header("in", (2, 2), (2, 2), "|u1", compressor=codec)
    containers.put("in/0.0", bytes([64]) + bytes(30))
    assert "it is not valid HDF5 scale-offset data" in opened(replay)


@pytest.mark.parametrize(
    "row", [[1.7e308, 0, 0, 0], [1e-200, 0, 0, 0], [1, 0, 0, 1e300], [1e-14, 1e3, 0, 0]]
)
@pytest.mark.parametrize("setup", [0, 1])
def test_a_registration_out_of_reach_is_refused(replay, row, setup):
    containers.write_bdv("in.n5", {(0, 0): PLANE[None], (0, 1): PLANE[None]})
    affines = {(0, setup): [[row, [0, 1, 0, 0], [0, 0, 1, 0]]]}
    xml = containers.bdv_xml("in.n5", [{"channel": 0}, {"channel": 1}], "0", affines)
    assert "'in.xml' places its voxels beyond 1e15 µm" in opened(replay, xml)


def test_a_translation_out_of_reach_is_refused(replay):
    axes = [(name, "space", "meter") for name in "yx"]
    for field, x in enumerate([0, 1e308]):
        containers.write_ome_zarr(f"in/{field}", [PLANE], axes, [([1, 1], [0, x])])
    containers.put("in/.zattrs", {"bioformats2raw.layout": 3})
    assert "'in' places its voxels beyond 1e15 µm" in opened(replay)


def test_a_pattern_of_endless_folders_is_refused(replay):
    assert "has more than 128 slashes" in opened(replay, "a*" + "/" * 100_000 + "b")


def test_a_png_chunk_gets_no_memory_on_its_word(replay):
    Image.fromarray(PLANE).save("in.png")
    content = Path("in.png").read_bytes()[:33] + b"\x7f\0\0\0iTXtspimray\0"
    assert "a chunk runs past its end" in replay("scene", files={"in.png": content})[0]


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"TileWidth": 1 << 26}, "they are not all in the file's"),
        (
            {"TileWidth": 1 << 26, "Compression": 7, "PhotometricInterpretation": 6},
            "claims a strip or tile size of more than 2 GiB",
        ),
    ],
)
def test_a_tile_gets_no_memory_for_reaching_past_its_page(replay, tags, cause):
    files.write_stack("in", PLANE, tile=(16, 16), compression="zlib")
    with tifffile.TiffFile("in", mode="r+b") as tiff:
        for name, value in tags.items():
            tiff.pages[0].tags[name].overwrite(value)
    assert cause in opened(replay)


def test_a_lookup_table_in_a_folder_that_begins_with_a_space_is_found_again(replay):
    given = {" a/s.json": '{"spimray": 1, "color": "b.lut"}', " a/b.lut": "0 0 0\n9 9 9"}
    assert replay("scene", files=given) == ["spimray render --color='./ a/b.lut'", "picture 7x6"]


def test_a_folder_that_a_step_cannot_spell_is_refused_at_once(replay):
    scene = '{"spimray": 1, "filter": "convolve:kernel=@k.tif"}'
    [line] = replay("scene", files={"a}/s.json": scene})
    assert "scene 'a}/s.json'" in line and "do not pair up" in line


def test_an_archive_or_a_project_of_nothing(replay):
    Path("in").write_bytes(b"PK\3\4PK\5\6" + bytes(18))
    assert "holds no Zarr" in opened(replay)
    vendor_files.write_lif("in", [])
    assert "holds no image" in opened(replay)


@pytest.mark.parametrize(
    ("about", "total"),
    [
        ({"kind": "u", "bytes": 2, "chunks": [2, 2], "filters": [[2]], "bare edges": 1}, 15),
        ({"kind": "u", "bytes": 2, "chunks": [2, 2], "filters": [[1, 4]], "bare edges": 1}, 15),
        ({"kind": "f", "bytes": 4, "bias": 100}, 15),
        ({"kind": "i", "bytes": 2, "big": 1, "bits": 15, "numbers": [-3]}, -18),
        ({"kind": "b", "bytes": 1, "numbers": []}, 3),
        ({"kind": "b", "bytes": 2, "numbers": []}, 6 * 50),
    ],
)
def test_hdf5_voxels_are_those_that_were_stored(replay, about, total):
    about = {"dataset": "a", "shape": [2, 3], "numbers": list(range(6)), **about}
    lines = replay("hdf5", files={"in": START + record(about, bytes([50, 0]))})
    assert lines[0] == "'in/a' is as the library reads it"
    assert lines[-1] == f"last corner of 'ch0': sum {total}"


def test_an_address_cannot_put_control_characters_into_a_message(replay):
    assert replay("view", "a%0Ab%1B=1") == ["error: unknown option 'a b '"]
