"""OME-TIFF, the vendors' TIFFs, and the axes of plain ones."""

import itertools
import os
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from support import files, phantoms
from support.containers import halved, put
from support.sources import Source, assert_reads, assert_refused, lit_point
from support.vendor_tiffs import ome_xml, write_lsm, write_micromanager, write_stk

DATA = phantoms.noise((4, 2, 3, 10, 12))
PIXELS = {
    "Type": "uint16",
    "DimensionOrder": "XYZCT",
    **dict(zip(("SizeT", "SizeC", "SizeZ", "SizeY", "SizeX"), DATA.shape)),
}


def write_pages(path, pages, description):
    files.write_stack(
        path, pages.reshape(-1, *pages.shape[-2:]), description=description, metadata=None
    )


@pytest.mark.parametrize("order", ["".join(axes) for axes in itertools.permutations("TCZ")])
def test_every_dimension_order(order):
    stored = DATA.transpose(*map("TCZ".index, order), 3, 4)
    files.write_stack("ome.tif", stored, ome=True, metadata={"axes": order + "YX"})
    assert not assert_reads("ome.tif", DATA).said
    files.write_stack("named.tif", stored, metadata={"axes": order + "YX"})
    assert not assert_reads("named.tif", DATA).said
    files.write_stack("shaped.tif", stored)
    assert_reads("shaped.tif", DATA, input_axes=order)
    write_pages("bare.tif", stored, None)
    sizes = "".join(f"{letter}{size}" for letter, size in zip(order[1:], stored.shape[1:]))
    assert_reads("bare.tif", DATA, input_axes=order[0] + sizes)
    assert_refused("bare.tif", "give the sizes", input_axes=order)


def test_axes_without_names():
    files.write_stack("a.tif", DATA[:, 0])
    assert "TZYX" in assert_reads("a.tif", DATA[:, :1]).said
    assert_reads("a.tif", DATA[:, 0].swapaxes(0, 1), input_axes="ZCYX")
    assert_reads("a.tif", DATA[:, 0].reshape(12, 1, 1, 10, 12), input_axes="T")
    assert_refused("a.tif", "option 'input-axes'", input_axes="TQ")
    files.write_stack("samples.tif", DATA, photometric="rgb", planarconfig="separate")
    assert_reads("samples.tif", DATA, input_axes="TCZ")


def test_ome_gives_sizes_names_and_colours():
    sizes = {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": "0,5"}
    sizes |= {
        "PhysicalSizeZ": 2,
        "PhysicalSizeZUnit": "µm",
        "TimeIncrement": 2,
        "TimeIncrementUnit": "min",
    }
    channels = (
        '<Channel Name="a &amp; b" Color="-16776961"/><Channel Fluor="GFP" Color="16711935"/>'
    )
    for encoding in ("utf-8", "latin-1"):
        write_pages(
            "a.tif", DATA, ome_xml(PIXELS | sizes, channels + "<TiffData/>").encode(encoding)
        )
        source = assert_reads("a.tif", DATA)
        assert (source.voxel_size, source.interval) == ((0.25, 0.5, 2), 120)
        assert (source.names, source.colors) == (["a & b", "GFP"], ["#ff0000", "#00ff00"])


def test_ome_with_rgb_samples():
    data = phantoms.noise((2, 10, 12, 3), "uint8")
    tifffile.imwrite("a.ome.tif", data, photometric="rgb", metadata={"axes": "ZYXS"})
    assert assert_reads("a.ome.tif", np.moveaxis(data, 3, 0)).names == ["red", "green", "blue"]


def test_series_and_levels_lie_in_one_world(render_once):
    spot = np.zeros((3, 32, 32), np.uint16)
    spot[1, 4:6, 8:10] = 1000
    with tifffile.TiffWriter("a.ome.tif") as file:
        for x, volume in ((1000, DATA[0, 0]), (1020, spot)):
            about = {"axes": "ZYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2}
            about["Plane"] = {"PositionX": [x] * 3, "PositionXUnit": ["µm"] * 3}
            how = {"photometric": "minisblack", "tile": (16, 16), "compression": "zlib"}
            file.write(volume, subifds=1, metadata=about, **how)
            file.write(halved(volume), subfiletype=1, **how)
    assert_reads("a.ome.tif", DATA[0, 0])
    source = assert_reads("a.ome.tif", halved(spot), series=1, level=1)
    assert (source.series, source.levels, source.voxel_size) == (2, 2, (1, 1, 2))
    for level in (0, 1):
        found = lit_point(render_once, "a.ome.tif", series=1, level=level)
        assert_allclose(found, (4.5, 2.5, 3), atol=0.05)
        assert Source("a.ome.tif", series=1, level=level).origin == (1020, 0, 0)


@pytest.mark.parametrize("master", ["set/all.companion.ome", "set/t0.ome.tif"])
def test_a_set_of_files_opens_from_any_of_them(master):
    entries = "".join(
        f'<TiffData FirstT="{t}" PlaneCount="6"><UUID FileName="t{t}.ome.tif"/></TiffData>'
        for t in range(4)
    )
    xml, pointer = (
        ome_xml(PIXELS, entries),
        f'<OME><BinaryOnly MetadataFile="{Path(master).name}"/></OME>',
    )
    put(master, xml.encode())
    for t, path in enumerate(f"set/t{t}.ome.tif" for t in range(4)):
        write_pages(path, DATA[t], xml if path == master else pointer)
    for path in (master, "set/t2.ome.tif", "set"):
        assert_reads(path, DATA)
    os.remove("set/t3.ome.tif")
    said = assert_reads(master, DATA[:3]).said
    assert "t3.ome.tif" in said and "3 of 4 time points" in said
    os.remove("set/t1.ome.tif")
    assert (
        "time point 1"
        in assert_reads(
            master, DATA[:3] * np.array([1, 0, 1], "u2")[:, None, None, None, None]
        ).said
    )


@pytest.mark.parametrize("root", [{}, {"UUID": "urn:1"}])
def test_a_renamed_file_knows_itself(root):
    entry = '<TiffData PlaneCount="24"><UUID FileName="old.ome.tif">urn:1</UUID></TiffData>'
    write_pages("new.ome.tif", DATA, ome_xml(PIXELS, entry, **root))
    assert not assert_reads("new.ome.tif", DATA).said


@pytest.mark.parametrize("flavour", ["imagej", "ome", "shaped"])
@pytest.mark.parametrize("ending", ["closed", "cut"])
def test_of_five_time_points_the_three_whole_ones_open(flavour, ending):
    data = phantoms.noise((5, 2, 3, 10, 12))
    description = {
        "imagej": "ImageJ=1.53t\nimages=30\nchannels=2\nslices=3\nframes=5\n",
        "ome": ome_xml(PIXELS | {"SizeT": 5, "DimensionOrder": "XYCZT"}, "<TiffData/>"),
        "shaped": '{"shape": [5, 3, 2, 10, 12], "axes": "TZCYX"}',
    }[flavour]
    pages = data.swapaxes(1, 2).reshape(30, 10, 12)
    write_pages("a.tif", pages if ending == "cut" else pages[:21], description)
    with tifffile.TiffFile("a.tif") as file:
        last = file.pages[20].dataoffsets[0]
    if ending == "cut":
        os.truncate("a.tif", last + 300)
    assert "first 3 of 5 time points" in assert_reads("a.tif", data[:3]).said


def test_pages_that_ome_leaves_out_are_mentioned():
    write_pages("a.tif", DATA, ome_xml(PIXELS | {"SizeT": 1}, "<TiffData/>"))
    assert "only 6 of its 24 pages" in assert_reads("a.tif", DATA[0]).said
    assert_reads("a.tif", DATA.reshape(24, 10, 12), input_axes="Z")


def test_sizes_that_ome_merely_claims_cost_nothing():
    claims = {"SizeZ": 2**31 - 1, "SizeT": 2**31 - 1, "SizeC": 2**31 - 1}
    write_pages(
        "a.tif", DATA[0, 0], ome_xml(PIXELS | claims, '<TiffData PlaneCount="2000000000"/>')
    )
    assert "truncated" in assert_reads("a.tif", DATA[0, 0]).said
    write_pages(
        "a.tif", DATA[0, 0], ome_xml(PIXELS | claims, '<TiffData FirstT="2000000000" IFD="0"/>')
    )
    assert_refused("a.tif", "holds only 1 of the planes")


def test_xml_entities_are_never_expanded():
    put("secret.txt", b"hidden")
    laughs = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    for entities in ('<!ENTITY e0 "ha">' + laughs, '<!ENTITY e12 SYSTEM "secret.txt">'):
        xml = ome_xml(PIXELS, "<Channel>&e12;</Channel>").replace(
            "<OME", f"<!DOCTYPE OME [{entities}]><OME"
        )
        write_pages("a.tif", DATA[0, 0], xml)
        assert "entities" in assert_reads("a.tif", DATA[0, 0]).said
        put("a.xml", f"<!DOCTYPE SpimData [{entities}]><SpimData>&e12;</SpimData>".encode())
        assert_refused("a.xml", "entities")
    put("deep.xml", b"<SpimData>" + b"<a>" * 200000 + b"</a>" * 200000 + b"</SpimData>")
    assert_refused("deep.xml", "unknown loader")


def test_micromanager_goes_by_its_index_across_files():
    data = phantoms.noise((2, *DATA.shape))
    summary = {"Frames": "4", "Channels": 2, "Slices": 3, "PixelSize_um": "0.25", "z-step_um": -2}
    summary |= {"ChNames": ["GFP", "RFP"], "ChColors": [-16711936, -65536], "Interval_ms": 500}
    keys = np.random.default_rng(0).permutation(list(np.ndindex(2, 3, 4))).tolist()
    for name, position, some in (("Pos0", 0, keys[:9]), ("Pos0_1", 0, keys[9:]), ("Pos1", 1, keys)):
        planes = {(c, z, t, position): data[position, t, c, z] for c, z, t in some}
        write_micromanager(f"run_MMStack_{name}.ome.tif", planes, summary)
    source = assert_reads("run_MMStack_Pos0.ome.tif", data[0])
    assert (source.series, source.voxel_size, source.interval) == (2, (0.25, 0.25, 2), 0.5)
    assert (source.names, source.colors) == (["GFP", "RFP"], ["#00ff00", "#ff0000"])
    assert_reads("run_MMStack_Pos1.ome.tif", data[1])
    assert_reads(".", data[1], series=1)


def test_micromanager_after_a_crash():
    planes = {(c, z, t, 0): DATA[t, c, z] for t, c, z in np.ndindex(3, 2, 3)}
    write_micromanager("a.tif", planes, {"Frames": 100}, crashed=True)
    os.truncate("a.tif", os.path.getsize("a.tif") - 10)
    assert "2 of 100 time points" in assert_reads("a.tif", DATA[:2]).said


@pytest.mark.parametrize("fast", [False, True])
def test_scanimage(fast):
    settings = {"hChannels.channelSave": "[1;3]", "hChannels.channelName": "{'a' 'b' 'c d'}"}
    settings |= {"hStackManager.numSlices": 3, "hStackManager.stackZStepSize": -2}
    settings |= {
        "hStackManager.framesPerSlice": "Inf" if fast else 4,
        "hFastZ.enable": str(fast).lower(),
    }
    settings |= {"hFastZ.numDiscardFlybackFrames": 1}
    flown = np.pad(DATA, [(0, 0), (0, 0), (0, 1), (0, 0), (0, 0)]).swapaxes(1, 2)
    pages = flown if fast else DATA.transpose(2, 0, 1, 3, 4)
    software = "\n".join(f"SI.{key} = {value}" for key, value in settings.items())
    files.write_stack("a.tif", pages.reshape(-1, 10, 12), software=software, metadata=None)
    source = assert_reads("a.tif", DATA)
    assert (source.names, source.voxel_size[2]) == (["a", "c d"], 2) and "ScanImage" in source.said


@pytest.mark.parametrize("channels", [1, 2, 3])
@pytest.mark.parametrize("compressed", [False, True])
def test_lsm(channels, compressed):
    data = phantoms.noise((2, 4, 3, channels, 10, 12))
    write_lsm("a.lsm", data, compressed)
    source = assert_reads("a.lsm", data[1].swapaxes(1, 2), series=1)
    assert (source.series, source.voxel_size, source.interval) == (2, (0.25, 0.5, 2), 7.5)
    assert source.names == ["Ch0", "Ch1", "Ch2"][:channels]
    assert source.colors == ["#00ff00", "#ff0080", "#0000ff"][:channels]
    os.truncate("a.lsm", int(os.path.getsize("a.lsm") * 0.45))
    assert "3 of 4 time points" in assert_reads("a.lsm", data[0, :3].swapaxes(1, 2)).said


def test_lsm_offsets_wrap_at_4_gib():
    data = phantoms.noise((1, 1, 2, 1, 10, 12))
    write_lsm("a.lsm", data)
    content = Path("a.lsm").read_bytes()
    first, second = (content.index(plane.tobytes()) for plane in data[0, 0])
    with open("a.lsm", "r+b") as file:  # moves the second plane to 2^32 + 8
        entry = content.index(struct.pack("<HHII", 273, 4, 1, second), first)
        os.pwrite(file.fileno(), struct.pack("<I", 8), entry + 8)
        os.pwrite(file.fileno(), data[0, 0, 1].tobytes(), 2**32 + 8)
    assert_reads("a.lsm", data[0, 0, :, 0])


def test_stk():
    volume = DATA[0].reshape(6, 10, 12)
    write_stk("a.stk", volume, z_step=2)
    assert_array_equal(tifffile.imread("a.stk"), volume)
    assert assert_reads("a.stk", volume).voxel_size == (0.25, 0.5, 2)
    write_stk("a.stk", volume, z_step=0, milliseconds=1500)
    assert assert_reads("a.stk", volume[:, None, None]).interval == 1.5
    assert assert_reads("a.stk", volume, input_axes="Z").voxel_size == (0.25, 0.5, 0)
    os.truncate("a.stk", os.path.getsize("a.stk") - 300)
    assert "4 of 6 time points" in Source("a.stk").said
