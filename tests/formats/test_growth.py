"""Time and memory grow no faster than the data. CPU seconds stand for time, as CI is crowded."""

import struct
import time
from pathlib import Path

import pytest

from support import files, growing, vendor_tiffs
from support.containers import bdv_xml, put, write_bdv, zarr_header
from support.sources import Source


@pytest.mark.parametrize("make", [growing.pages, growing.ome_pages, growing.slices, growing.chunks])
@pytest.mark.unsanitized
def test_ten_times_the_parts_cost_at_most_about_ten_times_as_much(make):
    count = 3000 if make in (growing.slices, growing.chunks) else 10000  # files are slow to write
    small, large = make(count // 10), make(count)
    _, seconds, peak = growing.cost("info", small, "--stats")
    _, more_seconds, higher_peak = growing.cost("info", large, "--stats")
    assert more_seconds < 15 * seconds + 0.2 and higher_peak < peak + 30
    assert Source(large).read().sum() == 16 * count


@pytest.mark.unsanitized
def test_a_terabyte_opens_at_once():
    _, seconds, peak = growing.cost("info", growing.terabyte())
    assert seconds < 1 and peak < 100
    assert not Source("huge.zarr").box(0, 0, (8190,) * 3, (8192,) * 3).any()


@pytest.mark.unsanitized
def test_a_chunk_that_claims_a_gibibyte_gets_no_such_memory(spimray):
    zarr_header("a.zarr", (1024, 1024, 1024), (1024, 1024, 1024), "|u1")
    assert growing.cost("info", "a.zarr", "--stats")[2] < 200
    put("a.zarr/0.0.0", b"x" * 100)
    spimray.fails("info", "a.zarr", "--stats", saying="'0.0.0'")


def opened_at_once(path):
    """Comparing each part of these files with each other takes five seconds or more."""
    start = time.process_time()
    source = Source(path)
    assert time.process_time() - start < 1.5
    return source


def test_many_channel_names_cost_nothing_for_each_setup():
    write_bdv("in.n5", {(0, 0): growing.planes(2)})
    xml = Path(bdv_xml("in.n5", [{"channel": c} for c in range(2000)], "0", {}))
    names = "".join(f"<Channel><id>{c}</id><name>dye {c}</name></Channel>" for c in range(2, 40000))
    xml.write_text(xml.read_text().replace("</Attributes>", names + "</Attributes>"))
    assert opened_at_once(xml).names[1:] == ["mCherry", *(f"dye {c}" for c in range(2, 2000))]


def test_many_stage_positions_are_told_apart_at_once():
    vendor_tiffs.write_micromanager("in.tif", {(0, 0, 0, 0): growing.planes(1)[0]}, {})
    tiff, count = bytearray(Path("in.tif").read_bytes()), 200_000
    (page,) = struct.unpack_from("<I", tiff, 4)
    struct.pack_into("<I", tiff, 12, len(tiff))
    entries = [struct.pack("<5I", 0, 0, i // count, i % count, page) for i in range(count + 9)]
    put("in.tif", tiff + struct.pack("<II", 3453623, len(entries)) + b"".join(entries))
    source = opened_at_once("in.tif")
    assert (source.series, source.shape[0]) == (count, 2)


def test_pages_that_lie_outside_the_image_are_not_walked():
    entries = '<Channel SamplesPerPixel="4096"/>' + '<TiffData FirstC="5"/>' * 200
    xml = vendor_tiffs.ome_xml({"SizeZ": 999}, entries + '<TiffData IFD="0"/>')
    files.write_stack("in.tif", growing.planes(999), description=xml, metadata=None)
    assert opened_at_once("in.tif").shape[:3] == (1, 4096, 1)
