"""The filters' own tests cover their results. These cover the way from Python to them."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import spimray


def test_a_step_counts_x_first_and_a_tuple_z_first(volume):
    expected = ndimage.maximum_filter(volume, (1, 3, 5))
    assert_array_equal(spimray.filter(volume, "maximum:size=5,3,1"), expected, strict=True)
    assert_array_equal(spimray.filters.maximum(volume, size=(1, 3, 5)), expected, strict=True)
    assert_array_equal(spimray.filters.maximum(volume[0], size=(3, 5)), expected[0], strict=True)
    assert_array_equal(
        spimray.filters.crop(volume, start=(1, 2, 3), step=(2, 1, 4)), volume[1::2, 2:, 3::4]
    )


def test_the_result_has_the_inputs_axes_and_lengths_follow_the_spacing(volume):
    array = np.stack([volume, volume[::-1]], -1)
    found = spimray.filters.gaussian(array, sigma="2um", axes="ZYXC", spacing=(2, 1, 0.5))
    assert_allclose(found, ndimage.gaussian_filter(array.astype(float), (1, 2, 4, 0)), atol=0.05)


def test_arrays_and_code_are_passed_as_they_are(volume):
    kernel = np.arange(6).reshape(2, 1, 3)
    expected = ndimage.correlate(volume.astype(float), kernel)
    assert_allclose(spimray.filters.correlate(volume, kernel=kernel), expected, 1e-6)
    assert_allclose(
        spimray.filter(volume, "correlate:kernel=@k", operands={"k": kernel}), expected, 1e-6
    )
    found = spimray.filters.math(volume, expr="v > w ? v : w", with_=volume[::-1])
    assert_array_equal(found, np.maximum(volume, volume[::-1]))


def test_a_type_may_be_numpys(volume):
    found = spimray.filters.cast(volume, type=np.uint8)
    assert_array_equal(found, volume.clip(0, 255).astype(np.uint8), strict=True)


def test_a_filtered_source_follows_its_array(volume):
    source = spimray.Source(volume).filter("flip:axis=x")
    renderer = spimray.Renderer(source)
    renderer.render()
    volume[0, 0, 0] = 5000
    renderer.changed()
    assert_array_equal(renderer.render().values[0], volume.max(0)[:, ::-1])


def test_every_row_of_the_table_is_a_documented_function(command):
    rows = command.json("filters")
    assert sorted(dir(spimray.filters)) == sorted(row["name"].replace("-", "_") for row in rows)
    assert "sigma" in inspect.signature(spimray.filters.gaussian).parameters
    assert "reflect, mirror" in spimray.filters.gaussian.__doc__


def test_objects_are_measured_in_numpys_order(volume):
    labels = np.zeros(volume.shape, np.uint32)
    labels[1:3, 2:6, 3:9], labels[4:, 8:, 20:] = 5, 9
    objects = spimray.measure(labels, volume, spacing=(3, 2, 1))
    assert objects[["label", "voxels", "touches_border"]].tolist() == [(5, 48, 0), (9, 165, 1)]
    assert_allclose(objects["mean"], ndimage.mean(volume, labels, [5, 9]))
    assert_allclose(objects["centroid"][0], (2 * 3, 4 * 2, 6))
    assert len(spimray.measure(labels * 0, volume)) == 0
    alone = spimray.measure(labels.astype(np.uint8))
    assert alone["voxels"].tolist() == [48, 165] and np.isnan(alone["mean"]).all()


def test_mistakes_name_the_choices(volume):
    with pytest.raises(AttributeError, match="did you mean 'top_hat'"):
        spimray.filters.tophat(volume)
    with pytest.raises(ValueError, match="did you mean 'sigma'"):
        spimray.filters.gaussian(volume, sigmas=1)
    with pytest.raises(ValueError, match="did you mean 'median'"):
        spimray.filter(volume, "medain:size=3")
    with pytest.raises(ValueError, match="a step is a text"):
        spimray.filter(volume, ["median:size=3"])


def test_a_psf_comes_from_optics_or_beads_and_serves_deconvolve():
    spacing, optics = (0.3, 0.1, 0.1), {"na": 1.0, "wavelength": 0.5, "sheet": 1}
    psf = spimray.psf(spacing=spacing, **optics)
    beads = np.pad(np.asarray(psf), 4) * 1e5 + 100
    assert psf.spacing == spacing == spimray.psf(beads, spacing=spacing).spacing
    computed = spimray.filters.deconvolve(beads, spacing=spacing, accelerate=False, **optics)
    np.testing.assert_allclose(
        spimray.filters.deconvolve(beads, psf=psf, accelerate=False), computed, 1e-4
    )
    assert computed.max() > 3 * beads.max()
