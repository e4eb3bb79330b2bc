"""One volume, saved in many ways, gives one picture."""

from pathlib import Path

import h5py
import numpy as np
from numpy.testing import assert_array_equal

from support import files, phantoms
from support.containers import bdv_xml, put, write_bdv, write_imaris, write_ome_zarr
from support.vendor_tiffs import write_lsm, write_stk

VOLUME = phantoms.noise((6, 20, 24))  # of 0.25 x 0.5 x 2 µm


def imagej(path, unit, um, spacing, **how):
    text = f"ImageJ=1.53t\nslices=6\nunit={unit}\nspacing={spacing}\n".encode()
    about = {"description": text, "resolution": (um / 0.25, um / 0.5), "resolutionunit": 1}
    return files.write_stack(path, VOLUME, metadata=None, **about, **how)


def other_ways():
    yield imagej("big.tif", "µm", 1, "2,0", byteorder=">")
    yield imagej("tiled.TIF", "nm", 0.001, 2000, tile=(16, 16), compression="zlib")
    Path("胚 é").mkdir()
    yield imagej("胚 é/stack 1.dat", "\\u00B5m", 1, 2, bigtiff=True)
    Path("slices").mkdir()
    for z, plane in enumerate(VOLUME):
        about = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2}
        files.write_stack(f"slices/z{z + 7}.ome.tif", plane, metadata=about)
    yield "slices/"
    axes = [(name, "space", "nanometer") for name in "zyx"]
    write_ome_zarr("a.zarr", [VOLUME], axes, [([2000, 500, 250], [5, 6, 7])])
    yield "a.zarr/"
    for name in ("views.h5", "blocks.n5"):
        write_bdv(name, {(0, 0): VOLUME})
        yield bdv_xml(name, [{}], "0", {(0, 0): [np.diag([1, 2, 8, 0])[:3]]}, voxel="0.25 0.5 2")
    write_imaris("a.ims", VOLUME[None, None], extent=(6, 10, 12))
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("data", data=VOLUME).attrs["element_size_um"] = [2, 0.5, 0.25]
    write_lsm("a.lsm", VOLUME[None, None, :, None])
    write_stk("a.stk", VOLUME, z_step=2)
    header = 'NRRD0004\ntype: uint16\nsizes: 24 20 6\nspacings: .25 .5 2\nunits: "um" "um" "um"\n\n'
    put("a.nrrd", header.encode() + VOLUME.tobytes())
    yield from ("a.ims", "a.h5", "a.lsm", "a.stk", "a.nrrd")


def test_the_same_volume_gives_the_same_picture(render_once, tmp_path):
    expected = render_once(
        str(imagej(tmp_path / "a.tif", "micron", 1, 2)), azimuth=30, elevation=20
    )
    assert expected.rgb.std() > 10
    for path in other_ways():
        found = render_once(f"{tmp_path}/{path}", azimuth=30, elevation=20)
        assert_array_equal(found.rgba, expected.rgba, path)
        assert found.pixel_size == expected.pixel_size, path
