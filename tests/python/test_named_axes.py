"""What an array says of itself: its axes, coordinates, channels and times."""

import subprocess
from contextlib import nullcontext

import h5py
import numpy as np
import pytest
import tifffile
import xarray as xr
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import spimray
from support.files import write_hyperstack, write_stack
from support.paths import BUILD, ROOT

pytestmark = pytest.mark.filterwarnings("error::spimray.ResultWarning")


@pytest.fixture
def cube():
    """One object of 125 voxels, whose middle is 3.5, 4.5, 5.5 voxels from the corner."""
    labels = np.zeros((8, 9, 10), np.uint16)
    labels[1:6, 2:7, 3:8] = 1
    return labels


def on_grid(array, steps, **attributes):
    places = (100 + step * np.arange(side) for step, side in zip(steps, array.shape))
    return xr.DataArray(array, [(name, x, attributes) for name, x in zip("zyx", places)])


@pytest.mark.parametrize(
    "dims, axes",
    [
        ("channel y x", "CYX"),
        ("time y x", "TYX"),
        ("Y X Channel", "YXC"),
        ("x Z y", "XZY"),
        ("row col t", "YXT"),
        ("dim_0 dim_1 dim_2", "ZYX"),
    ],
)
def test_dims_decide_the_axes(volume, dims, axes):
    array = xr.DataArray(volume, dims=dims.split())
    assert spimray.Source(array).axes == axes
    size = [3 if axis in "ZYX" else 1 for axis in axes]
    assert_array_equal(spimray.filters.maximum(array, size=3), ndimage.maximum_filter(volume, size))
    tczyx = np.einsum(f"{axes}{''.join(set('TCZ') - set(axes))}->TCZYX", volume[..., None, None])
    assert_array_equal(spimray.render(array).values, tczyx[0].max(1))
    assert_array_equal(spimray.render(array.chunk(5)).values, tczyx[0].max(1))


def test_unknown_names_are_refused_unless_axes_are_given(volume):
    array = xr.DataArray(volume, dims=("angle", "y", "x"))
    with pytest.raises(spimray.ArgumentError, match="'angle'.*axes="):
        spimray.render(array)
    assert_array_equal(spimray.render(array, axes="ZYX").values[0], volume.max(0))


def test_zarr_and_hdf5_name_their_axes_too(tmp_path, volume):
    stored = zarr.array(volume)
    stored.attrs["_ARRAY_DIMENSIONS"] = ["c", "y", "x"]
    assert_array_equal(spimray.render(stored).values, volume)
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["v"] = volume
        assert spimray.Source(file["v"]).axes == "ZYX"
        for axis, name in zip(file["v"].dims, ("time", "y", "x")):
            axis.label = name
        assert spimray.Source(file["v"]).axes == "TYX"


@pytest.mark.unsanitized
@pytest.mark.skipif(not (ROOT / "build/zarr-venv").exists(), reason="./dev test installs Zarr 3")
def test_the_dimension_names_of_zarr_3_decide_the_axes():
    code = (
        f"import os, sys; os.environ['SPIMRAY_PREFIX'] = {str(BUILD)!r}\n"
        f"sys.path.append({str(ROOT / 'lib/python')!r})\n"
        "import numpy as np, spimray, zarr\n"
        "data = np.arange(60, dtype='u2').reshape(5, 2, 6)\n"
        "array = zarr.create_array({}, data=data, dimension_names=['y', 'channel', 'x'])\n"
        "assert (spimray.render(array).values == data.swapaxes(0, 1)).all()"
    )
    subprocess.run([ROOT / "build/zarr-venv/bin/python", "-I", "-c", code], check=True)


def test_labels_and_operands_keep_their_own_axes_or_take_those_of_the_data(volume):
    labels = (volume > 3900).astype(np.uint8)
    turned = xr.DataArray(labels.T, dims=("x", "y", "z"))
    expected = spimray.render(volume, labels=labels).image
    assert_array_equal(spimray.render(volume, axes="ZYX", labels=turned).image, expected)
    data = xr.DataArray(volume.T, dims=("x", "y", "z"))
    assert_array_equal(spimray.render(data, labels=labels.T).image, expected)
    assert_array_equal(spimray.render(data, volume.T // 2).values[1], volume.max(0) // 2)
    assert_array_equal(spimray.filters.math(volume, expr="v * w", with_=turned), volume * labels)
    found = spimray.filters.correlate(volume, kernel=xr.DataArray([1, 0, 0], dims="z"))
    assert_array_equal(found[1:], volume[:-1])

    series = xr.DataArray(volume, dims=("time", "y", "x"))
    objects = spimray.measure(labels, series)
    assert objects["time"].tolist() == list(range(7))
    assert_allclose(objects["mean"], [plane[plane > 3900].mean() for plane in volume])


@pytest.mark.parametrize(
    "steps, attributes",
    [
        ((2, 0.5, 0.5), {}),
        ((2000, 500, 500), {"units": "nm"}),
        ((2e-3, 5e-4, 5e-4), {"units": "mm"}),
    ],
)
def test_coordinates_give_the_spacing(cube, steps, attributes):
    array = on_grid(cube, steps, **attributes)
    assert_allclose(spimray.Source(array).spacing, (2, 0.5, 0.5))
    for arguments in (array,), (array.T,), (cube, array), (array, cube):
        (found,) = spimray.measure(*arguments)
        assert_allclose([found["volume"], *found["centroid"]], [62.5, 7, 2.25, 2.75])
    assert_allclose(spimray.measure(cube, array, spacing=(1, 2, 2))["volume"], 500)
    assert spimray.render(array).pixel_size == pytest.approx(0.5)


def test_indices_are_no_lengths(cube):
    for array in on_grid(cube, (1, 1, 1)), on_grid(cube, (1.0, 1.0, 1.0), units="pixels"):
        assert spimray.Source(array).spacing == (None, None, None)
    (found,) = spimray.measure(cube)
    assert_allclose([found["volume"], *found["centroid"]], [125, 3.5, 4.5, 5.5])


def test_odd_coordinates_are_never_misread_in_silence(cube):
    array = on_grid(cube, (2, 0.5, 0.5))
    with pytest.warns(spimray.ResultWarning, match="'z' descend"):
        assert spimray.measure(array[::-1])["volume"] == 62.5
    with pytest.warns(spimray.ResultWarning, match="in voxels"):
        assert spimray.measure(array.drop_vars("x"))["volume"] == 125
    uneven = array.isel(z=[0, 1, 2, 3, 4, 5, 7])
    with pytest.raises(spimray.ArgumentError, match="'z' are not evenly spaced"):
        spimray.measure(uneven)
    assert spimray.render(uneven, labels=uneven, spacing=(2, 1, 1)).pixel_size == 1
    with pytest.raises(spimray.ArgumentError, match="'furlong'"):
        spimray.Source(on_grid(cube, (2, 1, 1), units="furlong"))


@pytest.mark.parametrize(
    "stamps",
    [
        [10.0, 40, 160],
        ("time", [1, 1.5, 3.5], {"units": "minutes"}),
        np.datetime64("2024-01-01", "ns") + np.array([0, 30, 150], "timedelta64[s]"),
    ],
)
def test_coordinates_give_channel_names_and_times_which_pass_through_filters(stamps):
    data = np.arange(3 * 2 * 5 * 6, dtype=np.uint16).reshape(3, 2, 5, 6)
    coordinates = {"time": stamps, "channel": ["DAPI", "GFP"]}
    array = xr.DataArray(data, coordinates, ("time", "channel", "y", "x"))
    for source in spimray.Source(array), spimray.Source(array.chunk()).filter("flip:axis=x"):
        assert (source.channels, source.times) == (["DAPI", "GFP"], (0, 30, 150))
    assert_array_equal(spimray.render(array, channels="GFP", time=2).values[0], data[2, 1])
    assert spimray.Source(array.drop_vars("time")).times is None
    with pytest.warns(spimray.ResultWarning, match="no rising times"):
        assert spimray.Source(array[::-1]).times is None


def test_two_numbers_leave_dz_to_the_data_and_invent_none(tmp_path, cube):
    path = write_hyperstack(tmp_path / "in.tif", cube, pixel=3, spacing=2)
    for data in path, on_grid(cube, (2, 3, 3)):
        assert spimray.Source(data, spacing=(1, 0.5)).spacing == (2, 1, 0.5)
        frame = spimray.render(data, spacing=(1, 1), view="xz")
        assert frame.values.shape == (1, 16, 10)
        assert_array_equal(spimray.render(data, **frame.options).values, frame.values)

    plane = write_stack(tmp_path / "plane.tif", cube[3])
    for data in cube[3], plane:
        assert spimray.Source(data, spacing=(1, 0.5)).spacing == (None, 1, 0.5)
        assert spimray.measure(data, spacing=(1, 0.5))["volume"] == 12.5  # the area
    renderer = spimray.Renderer(cube[3], spacing=(0.5, 0.5))
    assert renderer.render().pixel_size == 0.5
    for mistake in (
        lambda: renderer.render(cube),
        lambda: spimray.render(cube, **renderer.render().options),
        lambda: spimray.measure(cube, spacing=(1, 1)),
        lambda: spimray.Source(write_stack(tmp_path / "bare.tif", cube), spacing=(1, 1)),
    ):
        with pytest.raises(spimray.ArgumentError, match="between the 8 planes"):
            mistake()


@pytest.mark.parametrize("samples", [3, 4])
def test_a_colour_picture_is_no_narrow_stack(tmp_path, samples):
    picture = np.random.default_rng(0).integers(0, 256, (9, 12, samples), np.uint8)
    assert_array_equal(spimray.render(picture, window=(0, 255)).image, picture[..., :3])
    tifffile.imwrite(tmp_path / "rgb.tif", picture, photometric="rgb")
    assert spimray.Source(picture).channels == spimray.Source(tmp_path / "rgb.tif").channels
    expected = ndimage.maximum_filter(picture, (3, 3, 1))
    assert_array_equal(spimray.filters.maximum(picture, size=3), expected)
    objects = spimray.measure(np.ones((9, 12), np.uint8), picture)
    assert_allclose(objects["mean"], picture.mean((0, 1)))

    for call in lambda: spimray.render(picture / 255), lambda: spimray.measure(picture, picture):
        with pytest.raises(spimray.ArgumentError, match="axes='YXC' or axes='ZYX'"):
            call()
    assert_array_equal(spimray.render(picture, axes="ZYX").values[0], picture.max(0))


def test_spimagines_renderer_takes_named_axes_in_any_order(volume):
    renderer = spimray.compat.VolumeRenderer((20, 10))
    expected = renderer.render(volume, maxVal=4000)
    assert_array_equal(renderer.render(xr.DataArray(volume.T, dims=("x", "y", "z"))), expected)
    with pytest.raises(spimray.ArgumentError, match="CYX"):
        renderer.set_data(xr.DataArray(volume, dims=("c", "y", "x")))


@pytest.mark.parametrize("steps", [(), ("scale:factor=2",), ("transpose:order=zyx",)])
def test_a_filtered_xarray_still_measures_in_micrometres(cube, steps):
    array = on_grid(cube, (2000, 500, 500), units="nm").assign_coords(well="B2")
    labels = spimray.filter(array, "otsu", "label", *steps)
    assert labels.dims == array.dims and labels.well == "B2"
    assert_allclose(spimray.measure(labels)["volume_um3"], 62.5)


@pytest.mark.parametrize("dy", [0.5, -0.5])
def test_its_coordinates_are_those_that_xarray_would_give(dy):
    volume = np.random.default_rng(0).random((8, 10, 12), np.float32)
    array = on_grid(volume, (2, dy, 0.25)).expand_dims(channel=["gfp"]).rename("embryo")
    for step, expected in {
        "math:expr={v}": array,
        "crop:start=3,2,1:stop=9,7,8:step=2,1,3": array[:, 1::3, 2:7, 3:9:2],
        "bin:size=2": array.coarsen(z=2, y=2, x=2).mean(),
        "project": array.max("z", keepdims=True),
    }.items():
        with pytest.warns(match="descend") if dy < 0 else nullcontext():
            xr.testing.assert_allclose(spimray.filter(array, step), expected)
