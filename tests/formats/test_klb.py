"""The Keller lab's block format."""

from pathlib import Path

import pytest

from support import phantoms
from support.sources import assert_reads, assert_refused
from support.vendor_files import write_klb

DATA = phantoms.noise((2, 2, 5, 6, 7))


@pytest.mark.parametrize("compression, dtype", [(0, "f8"), (1, "u2"), (2, "i1"), (2, "f4")])
def test_blocks_are_cut_at_the_edges(compression, dtype):
    path = write_klb("a", DATA.astype(dtype), (1, 2, 2, 4, 4), compression, (0.4, 0.4, 2, 1, 30))
    source = assert_reads(path, DATA.astype(dtype))
    assert (source.format, source.voxel_size, source.interval) == ("klb", (0.4, 0.4, 2), 30)


def test_a_truncated_file_gives_its_whole_blocks():
    content = Path(write_klb("a", DATA[:1, :1], (1, 1, 2, 4, 4))).read_bytes()
    Path("b").write_bytes(content[:-1])
    source = assert_reads("b", DATA[0, 0, :4])
    assert "4 of 5 planes" in source.said and source.voxel_size == (0, 0, 0)
    for changed, saying in [
        (content[:319] + bytes(96) + content[415:], "still being written"),
        (content[:-20] + bytes(20), "chunk '11' of 'c' is damaged"),
        (content[:42] + b"\3" + content[43:], "compression 3"),
    ]:
        Path("c").write_bytes(changed)
        assert_refused("c", saying)
