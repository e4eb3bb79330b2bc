"""Stores behind a web server that the test starts on loopback."""

import signal
import subprocess
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support import files, phantoms
from support.containers import put, write_bdv, write_n5, write_zarr
from support.server import Server
from support.sources import Source, assert_reads, assert_refused

VOLUME = phantoms.noise((8, 16, 16))


@pytest.fixture
def server(tmp_path):
    write_zarr("a.zarr", VOLUME, (4, 8, 8), "/", dimension_separator=None)
    with Server(tmp_path) as running:
        yield running


def test_only_the_chunks_of_a_box_are_fetched(server):
    source = Source(f"{server.url}/a.zarr/?token=1")
    server.requests.clear()
    assert_array_equal(source.box(0, 0, (5, 0, 9), (7, 3, 12)), VOLUME[5:7, :3, 9:12])
    assert_array_equal(source.box(0, 0, (4, 4, 8), (5, 8, 9)), VOLUME[4:5, 4:8, 8:9])
    assert server.requests == ["/a.zarr/1/0/1?token=1"]


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_shards_whether_or_not_the_server_takes_ranges(peer_stores, takes_ranges):
    with Server(peer_stores) as server:
        server.takes_ranges = takes_ranges
        for name in ("v3-sharded-start", "v3-sharded-end", "v2-Blosc"):
            assert_reads(f"{server.url}/{name}.zarr", np.load(peer_stores / f"{name}.npy"))


def test_n5_and_names_that_need_escapes(server):
    put("胚 1.n5/attributes.json", {"n5": "2.5.1"})
    write_n5("胚 1.n5/é 50%", VOLUME, (8, 8, 8))
    assert_reads(f"{server.url}/%E8%83%9A 1.n5", VOLUME, dataset="é 50%")
    write_bdv("views.n5", {(t, 0): VOLUME + t for t in range(2)})
    assert_reads(f"{server.url}/views.n5", np.array([[VOLUME], [VOLUME + 1]]))


def test_passing_faults_are_retried(server):
    server.faults = {"a.zarr/.zarray": [503], "a.zarr/0/1/1": ["cut"], "a.zarr/1/1/1": [429]}
    assert_reads(f"{server.url}/a.zarr", VOLUME)
    assert not any(server.faults.values())


@pytest.mark.parametrize("status", [403, 500])
def test_a_chunk_that_the_server_withholds_is_an_error_and_no_fill(server, status):
    server.faults = {"a.zarr/0/1/1": [status] * 9}
    assert_refused(f"{server.url}/a.zarr", f"a.zarr/0/1/1': the server answered with HTTP {status}")


def test_a_stalled_request_times_out_and_is_made_again(server, monkeypatch):
    monkeypatch.setenv("SPIMRAY_HTTP_TIMEOUT", "0.5")
    server.faults = {"a.zarr/0/0/0": ["stall"]}
    assert_reads(f"{server.url}/a.zarr", VOLUME)
    assert server.stalled.is_set()


@pytest.mark.parametrize("stalled", [".zarray", "0/0/0", "1/1/1"])
def test_ctrl_c_ends_the_wait_for_a_server(spimray, server, tmp_path, stalled):
    server.faults = {f"a.zarr/{stalled}": ["stall"] * 9}
    with spimray.start("convert", f"{server.url}/a.zarr", "-o", "b.ome.zarr") as process:
        assert server.stalled.wait(20)
        process.send_signal(signal.SIGINT)
        start = time.monotonic()
        assert process.wait(20) == 130 and time.monotonic() - start < 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.zarr"]


def test_an_address_without_a_store_is_refused(spimray, server):
    spimray.fails("info", f"{server.url}/b.zarr", saying="there is no Zarr or N5 store at")
    spimray.fails("info", "s3://bucket/a.zarr", saying="https://", status=2)


def test_a_scene_keeps_its_url(spimray, server, tmp_path):
    (tmp_path / "figures").mkdir()
    spimray("render", f"{server.url}/a.zarr", "--save-scene", "figures/s.json", "-o", "a.png")
    assert files.read_json("figures/s.json")["input"] == [f"{server.url}/a.zarr"]
    spimray("render", "--scene", "figures/s.json", "--allow-network", "-o", "b.png")
    assert_array_equal(files.read_png("a.png"), files.read_png("b.png"))


def test_https_needs_a_certificate_that_is_trusted(tmp_path, monkeypatch):
    write_zarr("a.zarr", VOLUME, (8, 16, 16))
    words = "req -x509 -newkey ed25519 -nodes -keyout own.pem -out own.pem -subj /CN=test -addext"
    subprocess.run(["openssl", *words.split(), "subjectAltName=IP:127.0.0.1"], check=True)
    with Server(tmp_path, "own.pem") as server:
        assert_refused(f"{server.url}/a.zarr", "certificate")
        monkeypatch.setenv("CURL_CA_BUNDLE", str(tmp_path / "own.pem"))
        assert_reads(f"{server.url}/a.zarr", VOLUME)
