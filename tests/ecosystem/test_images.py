"""Images of bioio and ngff-zarr, against the arrays and sizes that they were made from."""

from datetime import timedelta

import bioio
import ngff_zarr
import numpy as np
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

import spimray

VOXELS = np.random.default_rng(3).integers(0, 4000, (2, 2, 5, 12, 14), np.uint16)


def test_a_bioimage_brings_its_sizes_names_and_times(tmp_path, monkeypatch):
    sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 2}
    about = {"axes": "TCZYX", "Channel": {"Name": ["a", "b"]}, **sizes}
    tifffile.imwrite(tmp_path / "a.ome.tif", VOXELS, metadata=about)
    image = bioio.BioImage(tmp_path / "a.ome.tif")
    monkeypatch.setattr(type(image.reader), "time_interval", timedelta(seconds=3))  # it gives none
    source = spimray.Source(image)
    assert (source.spacing, source.channels, source.times) == ((2, 0.25, 0.5), ["a", "b"], (0, 3))
    assert_array_equal(spimray.filter(image, "flip:axis=z"), VOXELS[:, :, ::-1])
    assert_array_equal(spimray.render(image, time=1, spacing=1).values, VOXELS[1].max(1))


def test_a_bioimage_of_a_colour_picture_keeps_its_colours(tmp_path):
    picture = VOXELS[0, 0, :3].transpose(1, 2, 0).astype(np.uint8)
    tifffile.imwrite(tmp_path / "a.ome.tif", picture, photometric="rgb")
    image = bioio.BioImage(tmp_path / "a.ome.tif")
    assert not any(spimray.Source(image).spacing)
    assert_array_equal(spimray.render(image, window=(0, 255)).image, picture)


def test_an_ngff_image_brings_its_units_and_place():
    image = ngff_zarr.to_ngff_image(
        VOXELS[0, 0],
        dims="zyx",
        scale={"z": 2000, "y": 500, "x": 500},
        translation={"z": 0, "y": 10000, "x": 0},
        axes_units=dict.fromkeys("zyx", "nanometer"),
    )
    for data in (image, ngff_zarr.to_multiscales(image, [2])):
        source = spimray.Source(data)
        assert source.spacing == (2, 0.5, 0.5)
        assert_allclose(source.origin, (-1, 9.75, -0.25))
        assert_array_equal(source[...], VOXELS[0, 0])
    objects = spimray.measure(np.ones(VOXELS.shape[2:], np.uint8), image)
    assert_allclose(objects["volume_um3"], VOXELS[0, 0].size / 2)


def test_an_ngff_image_without_a_scale_states_no_size():
    assert not any(spimray.Source(ngff_zarr.to_ngff_image(VOXELS[0, 0], dims="zyx")).spacing)
