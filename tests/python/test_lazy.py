"""Arrays that are read box by box, and sources that are."""

import dask.array
import numpy as np
import pytest
import zarr
from numpy.testing import assert_array_equal

import spimray
from support.files import write_hyperstack


class CountingStore(zarr.MemoryStore):
    def __init__(self):
        super().__init__()
        self.reads = []

    def __getitem__(self, key):
        self.reads.append(key)
        return super().__getitem__(key)


@pytest.fixture(scope="module")
def series():
    return np.random.default_rng(2).integers(0, 4000, (2, 70, 200, 300), np.uint16)


def test_zarr_is_asked_once_for_each_chunk_that_is_shown(series):
    store = CountingStore()
    array = zarr.array(series, chunks=(1, 32, 128, 128), store=store, compressor=None)
    store.reads.clear()
    assert_array_equal(spimray.render(array, axes="TZYX", time=1).values[0], series[1].max(0))
    assert sorted(store.reads) == [f"1.{z}.{y}.{x}" for z, y, x in np.ndindex(3, 2, 3)]

    store.reads.clear()
    frame = spimray.render(array, axes="TZYX", crop=np.s_[40:60, 130:, :100])
    assert_array_equal(frame.values[0], series[0, 40:60, 130:, :100].max(0))
    assert store.reads == ["0.1.1.0"]


def test_dask_computes_only_the_blocks_that_are_shown(series):
    computed = []

    def halved(block, block_id=None):
        computed.append(block_id)
        return block // 2

    array = dask.array.from_array(series.transpose(0, 3, 2, 1), (1, 300, 200, 20), name=False)
    array = array.map_blocks(halved, meta=series[:0])
    frame = spimray.render(array, axes="TXYZ", time=1)
    assert_array_equal(frame.values[0], series[1].max(0) // 2)
    assert sorted(computed) == [(1, 0, 0, z) for z in range(4)]


def test_dasks_masked_voxels_are_left_out(volume):
    frame = spimray.render(dask.array.ma.masked_greater(dask.array.from_array(volume), 3900))
    assert_array_equal(frame.values[0], np.where(volume > 3900, 0, volume).max(0))


def test_a_volume_far_larger_than_memory_is_not_loaded():
    array = zarr.full((50_000,) * 3, 7, chunks=64, dtype=np.uint16)
    array[40_010, 30_020, 20_030] = 9
    frame = spimray.render(array, crop=np.s_[40_000:40_050, 30_000:30_050, 20_000:20_050])
    assert frame.values[0, 20, 30] == 9 and frame.values.sum() == 50 * 50 * 7 + 2


def test_an_arrays_own_exception_is_the_cause_and_the_renderer_goes_on(volume):
    class Flaky:
        shape, dtype, is_up = volume.shape, volume.dtype, False

        def __getitem__(self, index):
            if not self.is_up:
                raise ConnectionError("the server is down")
            return volume[index]

    array = Flaky()
    renderer = spimray.Renderer(array)
    with pytest.raises(spimray.FileError, match="the server is down") as caught:
        renderer.render()
    assert isinstance(caught.value.__cause__, ConnectionError)
    array.is_up = True
    assert_array_equal(renderer.render().values[0], volume.max(0))


INDICES = np.s_[..., 1, -1, (1, 2), (..., 3), (slice(None), 0, ...), 1:1, (0, 2, 1, 4, 5)]


@pytest.mark.parametrize("index", [*INDICES, np.s_[::-1, 1:, ::2, 3:0:-2, -4:]], ids=str)
def test_a_source_is_sliced_as_numpy_slices(tmp_path, index):
    stack = np.random.default_rng(3).integers(0, 4000, (2, 4, 3, 5, 6), np.uint16)
    source = spimray.Source(write_hyperstack(tmp_path / "in.tif", stack, "TZCYX"))
    assert (source.axes, source.spacing, source.dtype) == ("TCZYX", (2, 0.5, 0.5), np.uint16)
    assert_array_equal(source[index], stack.swapaxes(1, 2)[index], strict=True)
    assert_array_equal(spimray.Source(stack, axes="XCTZY")[index], stack[index], strict=True)


def test_a_lazy_array_is_filtered_into_a_store_that_zarr_reads(tmp_path, volume):
    source = spimray.Source(zarr.array(volume, chunks=4), spacing=(3, 2, 1))
    source.filter("flip:axis=x").save(tmp_path / "out.ome.zarr")
    group = zarr.open(str(tmp_path / "out.ome.zarr"), "r")
    level = group.attrs["multiscales"][0]["datasets"][0]
    assert_array_equal(group[level["path"]][:].squeeze(), volume[..., ::-1])
    assert level["coordinateTransformations"][0]["scale"][-3:] == [3, 2, 1]
