"""Time and memory grow no faster than the data. CPU seconds stand for time, as CI is crowded."""

import pytest

from support import growing
from support.containers import put, zarr_header
from support.sources import Source


@pytest.mark.parametrize("make", [growing.pages, growing.ome_pages, growing.slices, growing.chunks])
def test_ten_times_the_parts_cost_at_most_about_ten_times_as_much(make):
    count = 3000 if make in (growing.slices, growing.chunks) else 10000  # files are slow to write
    small, large = make(count // 10), make(count)
    _, seconds, peak = growing.cost("info", small, "--stats")
    _, more_seconds, higher_peak = growing.cost("info", large, "--stats")
    assert more_seconds < 15 * seconds + 0.2 and higher_peak < peak + 30
    assert Source(large).read().sum() == 16 * count


def test_a_terabyte_opens_at_once():
    _, seconds, peak = growing.cost("info", growing.terabyte())
    assert seconds < 1 and peak < 100
    assert not Source("huge.zarr").box(0, 0, (8190,) * 3, (8192,) * 3).any()


def test_a_chunk_that_claims_a_gibibyte_gets_no_such_memory(spimray):
    zarr_header("a.zarr", (1024, 1024, 1024), (1024, 1024, 1024), "|u1")
    assert growing.cost("info", "a.zarr", "--stats")[2] < 200
    put("a.zarr/0.0.0", b"x" * 100)
    spimray.fails("info", "a.zarr", "--stats", saying="'0.0.0'")
