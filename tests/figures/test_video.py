"""MP4, WebM and GIF, and spimray encode."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from support import phantoms
from support.files import write_stack
from support.movies import describe_video, read_frames, read_video

WORDS = ("movie", "a.tif", "--frames", 6, "--size", "101x67", "--color", "orange")


@pytest.fixture(autouse=True)
def volume(spimray):
    write_stack("a.tif", phantoms.blobs((20, 30, 40), width=4))


def distance(video, frames):
    return abs(video[:, :67, :101, :3].astype(int) - frames[..., :3]).mean()


@pytest.mark.parametrize(
    ("name", "codec", "shape"),
    [("a.mp4", "h264", (68, 102)), ("a.webm", "vp9", (68, 102)), ("a.gif", "gif", (67, 101))],
)
def test_an_odd_size_is_padded_and_plays_its_frames_in_order(spimray, name, codec, shape):
    spimray(*WORDS, "--background", "#204060", "-o", "f/")
    spimray(*WORDS, "--background", "#204060", "--fps", 10, "-o", name)
    about, frames, video = describe_video(name), read_frames("f"), read_video(name, shape)
    assert (about["codec_name"], about["height"], about["width"]) == (codec, *shape)
    assert about["r_frame_rate"] == "10/1" and len(video) == 6
    assert distance(video, frames) < 3 < distance(video, np.roll(frames, 1, 0)) / 2
    assert_allclose(np.median(video[:, :, -1, :3], (0, 1)), (0x20, 0x40, 0x60), atol=4)


def test_an_mp4_is_made_for_browsers_and_encode_gives_the_same(spimray):
    spimray(*WORDS, "--background", "white", "-o", "a.mp4")
    about, content = describe_video("a.mp4"), Path("a.mp4").read_bytes()
    assert (about["pix_fmt"], about["color_space"]) == ("yuv420p", "bt709")
    assert about["color_transfer"] == "iec61966-2-1"  # sRGB
    assert content.index(b"moov") < content.index(b"mdat")
    spimray(*WORDS, "--background", "white", "-o", "f/x%d.png")
    for frames in ("f", "f/x%d.png", "f/*.png"):
        spimray("encode", frames, "-o", "b.mp4")
        assert Path("b.mp4").read_bytes() == content


def test_webm_keeps_transparency_and_mp4_says_that_it_cannot(spimray):
    clear = (*WORDS, "--background", "transparent")
    spimray(*clear, "--bits", 16, "-o", "f/")
    spimray(*clear, "-o", "a.webm")
    alpha = read_video("a.webm", (68, 102), "-c:v", "libvpx-vp9")[:, :67, :101, 3]
    assert abs(alpha.astype(int) - read_frames("f")[..., 3]).mean() < 3
    assert "is opaque" in spimray("encode", "f", "-o", "a.mp4").stderr
    spimray(*WORDS, "-o", "black/")
    assert distance(read_video("a.mp4", (68, 102)), read_frames("black")) < 3


@pytest.mark.parametrize("name", ["-y 'a' \"b\" $(c);%d.mp4", "胚 é/concat:a|b.gif"])
def test_a_name_is_just_a_name(spimray, name):
    Path("胚 é").mkdir()
    spimray(*WORDS, "-o", name)
    assert describe_video(name)["nb_frames"] == "6"
    assert {str(path) for path in Path().rglob("*")} == {"a.tif", "胚 é", name}


def test_without_ffmpeg_the_message_names_the_package_and_the_alternative(spimray):
    saying = "install the package ffmpeg, or write PNG frames with -o frames/%04d.png"
    spimray.fails(*WORDS, "-o", "a.mp4", saying=saying, env={"PATH": "/nowhere"})


@pytest.mark.parametrize(
    ("script", "saying"),
    [
        ("echo '[error] Unknown encoder' >&2; exit 1", "Unknown encoder"),
        ("cat >/dev/null; echo '[mp4 @ 0x1] [error] No space left' >&2", "No space left"),
        ("head -c 10 >/dev/null; exit 137", "status 137"),
    ],
)
def test_a_failing_encoder_is_reported_and_the_old_video_stays(spimray, script, saying):
    Path("encoder").write_text(f"#!/bin/sh\n{script}\n")
    Path("encoder").chmod(0o755)
    Path("a.mp4").write_text("old")
    words = ("--size", "400x400", "--frames", 20, "--quiet", "-o", "a.mp4")
    spimray.fails(*WORDS, *words, saying=saying, env={"SPIMRAY_FFMPEG": "./encoder"})
    assert Path("a.mp4").read_text() == "old"


def write_frames(numbers, size=(16, 16)):
    Path("f").mkdir(exist_ok=True)
    for number in numbers:
        Image.new("L", size, 20 * number).save(f"f/t{number}.png")


def test_encode_takes_any_pngs_in_the_order_of_their_numbers(spimray):
    write_frames(range(12))
    Path("f/notes.txt").write_text("no frame")
    spimray("encode", "f/", "-o", "a.gif")
    assert_array_equal(read_video("a.gif", (16, 16))[:, 0, 0, 0], 20 * np.arange(12))


def test_encode_refuses_frames_that_are_no_whole_movie(spimray):
    write_frames([])
    spimray.fails("encode", "f", "-o", "a.mp4", saying="no numbered PNGs")
    write_frames([0, 1, 3])
    spimray.fails("encode", "f", "-o", "a.mp4", saying="frame 2 is missing")
    write_frames([2], (8, 8))
    spimray.fails("encode", "f", "-o", "a.mp4", saying="t2.png' has 8x8 pixels")
    Path("f/t2.png").write_bytes(Path("f/t1.png").read_bytes()[:50])
    spimray.fails("encode", "f", "-o", "a.mp4", saying="cannot read the PNG 'f/t2.png'")


def make_frames(spimray, *more, frames=6):
    spimray("movie", "a.tif", "--frames", frames, "--size", "16x16", "-o", "f/", *more)


@pytest.mark.parametrize("lost, saying", [((4, 5), "unfinished"), ((0,), "lacks its frames")])
def test_encode_refuses_a_movie_that_lacks_an_end(spimray, lost, saying):
    make_frames(spimray)
    for number in lost:
        Path(f"f/{number:04}.png").unlink()
    spimray.fails("encode", "f", "-o", "a.mp4", saying=saying)
    spimray("encode", "f/*.png", "-o", "a.mp4")
    make_frames(spimray, "--resume")
    spimray("encode", "f", "-o", "a.mp4")
    assert describe_video("a.mp4")["nb_frames"] == "6"


@pytest.mark.parametrize("change", [("--gamma", 2), ("--window", "0:9"), ("--frames", 7)])
def test_encode_notices_frames_of_two_movies(spimray, change):
    make_frames(spimray)
    make_frames(spimray, *change, "--shard", "0/2")
    spimray.fails("encode", "f", "-o", "a.mp4", saying="different movies")
    assert "different movies" in spimray("encode", "f/*.png", "-q", "-o", "a.mp4").stderr
    make_frames(spimray, *change, "--shard", "1/2")
    spimray("encode", "f", "-o", "a.mp4")


def test_encode_leaves_out_what_is_left_of_a_longer_movie(spimray):
    make_frames(spimray)
    make_frames(spimray, frames=4)
    assert "left out" in spimray("encode", "f", "-q", "-o", "a.mp4").stderr
    assert describe_video("a.mp4")["nb_frames"] == "4"
