"""No value changes on its way into the library, and no data is lost on the way out."""

import json
import threading
import warnings

import dask.array
import numpy as np
import pytest
import xarray as xr
import zarr
from numpy.testing import assert_allclose, assert_array_equal

import spimray
from support.files import write_stack
from support.server import Server

NUMBERS = {
    "above 2^32": np.array([7, 2**32 + 7, 2**33 + 7], np.int64),
    "above 2^53": np.array([-(2**62), 2**53, 2**53 + 1], np.int64),
    "above 2^63": np.array([2**31, 2**64 - 2, 2**64 - 1], np.uint64),
}
HOLDERS = {
    "numpy": np.asarray,
    "dask": lambda a: dask.array.from_array(a, 3),
    "xarray": lambda a: xr.DataArray(a, dims=("z", "y", "x")),
    "source": spimray.Source,
}


def touching(numbers):
    """Objects of 16, 32 and 48 voxels."""
    labels = np.zeros((4, 6, 8), numbers.dtype)
    labels[:, 1:5, 1:7] = numbers[[0, 1, 1, 2, 2, 2]]
    return labels


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("kind", NUMBERS)
def test_wide_labels_stay_apart_and_keep_their_numbers(kind, holder):
    numbers = NUMBERS[kind]
    labels = touching(numbers)
    data, given = np.ones(labels.shape, np.uint8), HOLDERS[holder](labels)
    for objects in spimray.measure(given), spimray.measure(given, data):
        assert objects[["label", "voxels"]].tolist() == list(zip(numbers.tolist(), (16, 32, 48)))
    image = spimray.render(data, labels=given, window=(5, 6)).image
    assert len(np.unique(image[2, [1, 2, 4]], axis=0)) == 3
    kept = np.where(labels == numbers[0], labels.dtype.type(0), labels)
    assert_array_equal(spimray.filter(given, "remove-small:size=20"), kept, strict=True)


def test_what_would_merge_wide_labels_is_refused(tmp_path):
    labels = touching(NUMBERS["above 2^53"])
    assert_array_equal(spimray.filters.flip(labels, axis="x"), labels[..., ::-1], strict=True)
    for loss in (
        lambda: spimray.filters.maximum(labels, size=3),
        lambda: spimray.Source(labels).save(tmp_path / "out.npy"),
        lambda: spimray.Source(zarr.array(labels))[...],
    ):
        with pytest.raises(spimray.ArgumentError, match=f"holds {2**53 + 1}.*renumber"):
            loss()
    assert_allclose(spimray.render(labels).values[0], labels.max(0), 1e-7)


def test_values_that_outgrow_their_type_do_not_wrap(volume):
    wide = volume.astype(np.int64)
    renderer = spimray.Renderer(wide)
    wide[0, 0, 0] = 2**32
    with pytest.raises(spimray.ArgumentError, match=f"holds {2**32}"):
        renderer.render()
    misdeclared = dask.array.from_array(volume).map_blocks(lambda x: x - 0.5, dtype=np.uint16)
    with pytest.raises(spimray.ArgumentError, match="does not fit the uint16"):
        spimray.render(misdeclared)

    rend = spimray.compat.VolumeRenderer((4, 4))
    rend.set_data(volume)
    rend.update_data(np.full(volume.shape, 70000))
    assert rend.render(maxVal=140000)[2, 2] == pytest.approx(0.5)


def test_masked_labels_are_background_and_masked_intensities_are_left_out():
    labels = touching(np.array([2**24, 2**24 + 1, 2**24 + 2], np.uint32))
    values = np.arange(labels.size, dtype=np.int32).reshape(labels.shape) + 2**25
    front = np.indices(labels.shape)[0] == 0
    objects = spimray.measure(np.ma.array(labels, mask=front))
    assert objects[["label", "voxels"]].tolist() == [(2**24 + i, 12 * (i + 1)) for i in range(3)]
    objects = spimray.measure(labels, np.ma.array(values, mask=front))
    assert objects["mean"].tolist() == [
        values[1:][labels[1:] == x].mean() for x in objects["label"]
    ]


def test_masks_survive_lists_changes_and_spimagines_renderer(volume):
    masked = np.ma.masked_greater(volume, 2000)
    assert np.nanmax(spimray.render(list(masked)).values) <= 2000
    assert spimray.compat.VolumeRenderer((20, 10)).render(masked, maxVal=4000).max() <= 0.5
    renderer = spimray.Renderer(masked)
    renderer.render()
    masked[0, 0, 0] = 5000
    renderer.changed()
    assert renderer.render().values[0, 0, 0] == 5000


def test_a_volume_is_replaced_only_with_overwrite_and_an_arrays_own_file_never(tmp_path, volume):
    path, store = tmp_path / "out.npy", tmp_path / "out.ome.zarr"
    np.save(path, volume)
    with pytest.raises(spimray.ArgumentError, match="overwrite=True"):
        spimray.Source(volume // 2).save(path)
    spimray.Source(volume // 2).save(path, overwrite=True)
    spimray.Source(volume).save(store)
    level = zarr.open(str(store), "r")["0"]
    axes = "TCZYX"[-level.ndim :]
    for source, own in (
        (spimray.Source(np.load(path, mmap_mode="r")[1:]), path),
        (spimray.Source(level, axes=axes), store),
        (spimray.Source(dask.array.from_zarr(level) + 1, axes=axes), store),
    ):
        with pytest.raises(spimray.ArgumentError, match="is an input"):
            source.filter("flip:axis=x").save(own, overwrite=True)
    assert_array_equal(np.load(path).squeeze(), volume // 2)


def test_a_source_says_that_it_does_not_crop(tmp_path, volume):
    with pytest.warns(spimray.ResultWarning, match="'crop' has no effect"):
        spimray.Source(write_stack(tmp_path / "in.tif", volume), crop="2:5,:,:")


def test_the_librarys_warnings_are_pythons_on_any_thread():
    def downsample():
        return spimray.render(np.zeros((200, 200, 200), np.uint16), device_memory="4M", size=16)

    with pytest.warns(spimray.ResultWarning, match="downsampled") as caught:
        downsample()
        thread = threading.Thread(target=downsample)
        thread.start()
        thread.join()
    assert [warning.filename for warning in caught] == [__file__] * 2
    with warnings.catch_warnings():
        warnings.simplefilter("error", spimray.ResultWarning)
        with pytest.raises(spimray.ResultWarning):
            downsample()


def test_a_stored_scene_runs_no_code_without_leave_but_the_callers_own_runs(tmp_path, volume):
    write_stack(tmp_path / "in.tif", volume)
    scene = tmp_path / "scene.json"
    scene.write_text(json.dumps({"spimray": 1, "input": "in.tif", "filter": ["math:expr={v+1}"]}))
    with pytest.raises(spimray.ArgumentError, match="allow_code=True"):
        spimray.render(scene=scene)
    assert_array_equal(spimray.render(scene=scene, allow_code=True).values[0], volume.max(0) + 1)
    own = spimray.render(scene=scene, filter="math:expr={v+2}")
    assert_array_equal(own.values[0], volume.max(0) + 2)


def test_a_stored_scene_reaches_no_host_without_leave(tmp_path, monkeypatch, volume):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    zarr.save(str(tmp_path / "a.zarr"), volume)
    with Server(tmp_path) as server:
        scene = tmp_path / "scene.json"
        scene.write_text(json.dumps({"spimray": 1, "input": f"{server.url}/a.zarr"}))
        for options in {}, {"spacing": (1, 1)}:
            with pytest.raises(spimray.ArgumentError, match="allow_network=True"):
                spimray.render(scene=scene, **options)
        assert not server.requests
        assert_array_equal(spimray.render(scene=scene, allow_network=True).values[0], volume.max(0))
