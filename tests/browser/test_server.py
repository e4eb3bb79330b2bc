"""`spimray serve`, without a browser."""

import contextlib
import io
import re
import select
import shutil
import socket
import struct
import time
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image

from support.paths import COMMAND, ROOT
from support.server import Server as Host
from support.serving import Server, Socket

OPTIONS = ROOT / "docs/options.md"


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)))


@pytest.mark.parametrize("target", ["/", "/served.js", "/frame.png", "/socket", "/a/../b"])
def test_without_the_token_every_address_is_refused(server, target):
    wrong = server.token[:-1] + "x"
    for method in ("GET", "POST", "OPTIONS"):
        assert server.get(target, method).status == 403
    assert server.get(target, Authorization=f"token {wrong}").status == 403
    for token in ("", wrong, "TOKEN0", server.token[:-1]):
        assert server.get(f"{target}?token={token}").status == 403


def test_the_token_comes_in_the_address_a_header_or_the_cookie_of_its_own_page(server):
    page = server.get("/?token=TOKEN")
    cookie, *attributes = page.headers["Set-Cookie"].split("; ")
    assert page.status == 200 and "HttpOnly" in attributes
    assert "frame-ancestors 'self'" in page.headers["Content-Security-Policy"]
    assert page.headers["X-Content-Type-Options"] == "nosniff"
    assert "Access-Control-Allow-Origin" not in page.headers
    assert server.get("/served.js", Authorization=f"token {server.token}").status == 200
    assert server.get("/kept/prefix/served.js", Cookie=cookie).status == 200
    assert server.get("/served.js", Cookie=cookie, Sec_Fetch_Site="same-site").status == 403
    assert server.get(f"/../..{__file__}", Cookie=cookie).status == 404


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("localhost:9", "http://localhost:9", 200),
        ("[::1]:9", None, 200),
        ("hub.example", "https://hub.example", 200),
        ("127.0.0.1:9", "https://HUB.example:8443", 200),
        ("other.example", None, 403),
        ("localhost.other.example", None, 403),
        ("127.0.0.1.other.example:9", None, 403),
        ("192.0.2.1:9", None, 403),
        ("localhost:9", "http://localhost:10", 403),
        ("localhost:9", "http://hub.example.other.example", 403),
        ("localhost:9", "null", 403),
    ],
)
def test_only_its_own_hosts_and_origins_are_admitted(server, host, origin, status):
    headers = {"Host": host} | ({"Origin": origin} if origin else {})
    assert server.get("/?token=TOKEN", **headers).status == status


def test_a_socket_from_a_foreign_page_is_refused_and_it_listens_on_loopback(server):
    with Socket(server, origin="http://other.example") as page:
        assert page.status == 403
    with open("/proc/net/tcp") as table:
        listening = [row.split()[1] for row in table if row.split()[3] == "0A"]
    assert [x for x in listening if x.endswith(f":{server.port:04X}")] == [
        f"0100007F:{server.port:04X}"
    ]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "azimuth=30 size=64x48 time=2 color=#ff8000,viridis gamma=0.5 box",
        "clip=1,0,0,20 clip=0,1,0,14 background=transparent",
    ],
)
def test_a_frame_has_the_pixels_that_render_gives(server, spimray, volume, options):
    query = "&".join(quote(word, "=") for word in options.split())
    frame = server.get(f"/frame.png?token=TOKEN&{query}")
    spimray("render", volume, "--elevation=10", *(f"--{x}" for x in options.split()), "-o", "a.png")
    assert frame.status == 200, frame.body
    assert pixels(frame.body).any()
    assert np.array_equal(pixels(frame.body), np.asarray(Image.open("a.png")))


def test_a_client_is_offered_every_option_of_the_camera_and_the_appearance(server):
    groups = re.findall(r"^## (?:Camera|Appearance)\n(.*?)^##", OPTIONS.read_text(), re.M | re.S)
    names = set(re.findall(r"^\| `--([\w-]+)", "".join(groups), re.M))
    with Socket(server) as page:
        assert {"zoom", "gamma"} < names < {x["name"] for x in page.hello()["tables"]["options"]}


def test_a_client_can_name_no_file_address_or_code(server, volume, tmp_path):
    (tmp_path / "a.lut").write_bytes(bytes(range(256)) * 3)
    (tmp_path / "a.csv").write_text("x,y,z\n1,1,1\n")
    with socket.create_server(("127.0.0.1", 0)) as host, Socket(server) as page:
        texts = {
            "color": [f"{tmp_path}/a.lut", "red,a.LUT"],
            "point-color": [f"{tmp_path}/a.lut"],
            "labels": [f"{tmp_path}/a.tif", f"http://127.0.0.1:{host.getsockname()[1]}/a.zarr"],
            "filter": ["gaussian:sigma=1", f"convolve:kernel=@{tmp_path}/a.tif"],
            **dict.fromkeys(["points", "tracks", "swc"], (f"{tmp_path}/a.csv",)),
            **dict.fromkeys(["dataset", "pattern", "raw", "scene", "pipeline", "input"], "a"),
        }
        start = page.hello()["options"]
        for name, text in ((key, each) for key in texts for each in texts[key]):
            reply = server.get(f"/frame.png?token=TOKEN&{name}={quote(text)}")
            assert reply.status == 400 and (b"browser" in reply.body or b"unknown" in reply.body)
            page.order("set", name=name, text=text)
            page.order("set", name=name, text=text, channel=0)
            page.order("view", view=f"{name}={quote(text)}")
            assert page.rest()["options"] == start and not page.state["status"]["undo"]
        assert not select.select([host], [], [], 0)[0]
        for option in page.state["tables"]["options"]:
            assert "FILE" not in (option["syntax"] or "") and option["group"] != "Reading"
        page.order("command", name="open")
        while page.read():
            pass
        assert page.goodbye == ""


@pytest.mark.parametrize(
    "query",
    [
        "size=9000x10",
        "size=4000x4000&supersample=16",
        "pixel-size=0.002",
        "margins=9000,0,0,0",
        "panels=channels&margins=3000,0,0,0",
        "panels=channels&columns=1&margins=0,3000,0,0",
        "color-bar&font-size=1000",
        pytest.param("channel-names=" + "W" * 1000, id="long names"),
        "azimuth=left",
        "time=3",
        "text=%00",
    ],
)
def test_a_frame_that_is_too_large_or_wrong_is_refused(server, query):
    assert server.get(f"/frame.png?token=TOKEN&{query}").status == 400


def test_a_frame_whose_client_has_left_is_given_up_and_its_voxels_are_let_go(spimray):
    np.save("a.npy", np.ones((2, 8, 8), np.uint16))
    spimray("convert", "a.npy", "-o", "a.ome.zarr")
    chunks = [str(x.relative_to(spimray.folder)) for x in spimray.folder.glob("a.ome.zarr/**/0")]
    retrying = {"SPIMRAY_HTTP_TIMEOUT": "3"}
    with Host(spimray.folder) as host, Server(f"{host.url}/a.ome.zarr", env=retrying) as own:
        host.faults = {name: ["stall"] for name in chunks}
        with own.connect() as link:
            link.sendall(
                f"GET /frame.png?token={own.token} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
            )
            assert host.stalled.wait(60)
            link.shutdown(socket.SHUT_WR)
            link.settimeout(20)
            assert link.recv(12) == b"HTTP/1.1 500"
        assert own.get("/frame.png?token=TOKEN").status == 200
        host.requests.clear()
        time.sleep(4)
        assert own.get("/frame.png?token=TOKEN").status == 200
        assert {x[1:] for x in host.requests} & set(chunks)


def is_closed_within(link, seconds):
    link.settimeout(seconds)
    with contextlib.suppress(ConnectionError):
        while link.recv(1 << 16):
            pass
    return True


def test_oversized_malformed_and_slow_requests_end_and_the_server_carries_on(server):
    with contextlib.ExitStack() as stack:
        slow = [stack.enter_context(server.connect()) for _ in range(20)]
        stalled = stack.enter_context(Socket(server))
        stalled.link.sendall(b"\x81\x85abcd{")
        for link in slow:
            link.sendall(b"GET / HTTP/1.1\r\nHost: loc")
        body = (
            f"GET /?token={server.token} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999"
        )
        for junk in (b"\0\xff\r\n\r\n", b"GET /" + b"a" * 20000, body.encode() + b"\r\n\r\n"):
            with server.connect() as link:
                link.sendall(junk)
                assert is_closed_within(link, 2.5)
        for junk in (
            struct.pack("!BBQI", 0x81, 0xFF, 1 << 30, 0),
            struct.pack("!BBHI", 0x81, 0xFE, 20000, 0),
            b"\x81\x02{}",
            b"\x81\x82\0\0\0\0[]",
        ):
            with Socket(server) as page:
                page.link.sendall(junk)
                assert is_closed_within(page.link, 2.5)
        assert server.get("/?token=TOKEN").status == 200
        with pytest.raises(ConnectionError):  # a byte now and then buys no time
            for _ in range(50):
                slow[0].sendall(b"a")
                time.sleep(0.2)
        assert all(is_closed_within(link, 10) for link in [*slow, stalled.link])


def test_tabs_are_limited_and_one_that_has_lost_its_link_makes_way(server):
    with contextlib.ExitStack() as stack:
        pages = [stack.enter_context(Socket(server)) for _ in range(8)]
        for page in pages:
            page.hello()
        with Socket(server) as ninth:
            assert not ninth.read() and "no room" in ninth.goodbye
        pages[0].link.shutdown(socket.SHUT_WR)
        assert is_closed_within(pages[0].link, 10)
        with Socket(server) as ninth:
            assert ninth.hello()["data"]["shape"] == [32, 24, 12]


def test_a_page_that_falls_behind_gets_only_the_newest_picture(server):
    with Socket(server) as page:
        page.hello(picture=[1 << 20, 16])
        assert page.parts[-1]["width"] == 4096
        page.order("layout", picture=[48, 32], slices=[0, 0], cuts=False)
        page.rest()
        page.parts.clear()
        for azimuth in range(1, 61):
            page.order("set", name="azimuth", text=str(azimuth))
            time.sleep(0.01)
        assert page.rest()["options"]["azimuth"] == "60"
        assert len(page.parts) <= 12 and page.parts[-1]["type"] == "image/png"


def test_a_new_picture_comes_as_a_jpeg_and_then_whole_without_loss(server):
    with Socket(server) as page:
        page.hello(picture=[90, 70])
        page.parts.clear()
        page.order("gesture", pane=0, at=[0.5, 0.5], drag=[0.1, 0], held=True, primary=True)
        assert page.rest()["status"]["picture"] == ""
        assert page.parts[0]["type"] == "image/jpeg"
        bands = [(x["type"], x["width"], x["top"]) for x in page.parts[-3:]]
        assert bands == [("image/png", 90, top) for top in (0, 32, 64)]


def test_a_picture_larger_than_the_view_is_saved_beside_it(server):
    with Socket(server) as page:
        page.hello()
        page.order("save-picture", scale=2)
        page.order("set", name="azimuth", text="20")
        assert page.rest()["options"]["azimuth"] == "20"
        assert [x["type"] for x in page.parts if "name" in x] == ["image/png"]


def test_a_page_that_is_back_before_its_old_link_has_ended_has_its_session(server):
    name = str(2**32 - 1) * 4  # the longest that a page gives itself
    with Socket(server, name) as old:
        old.hello()
        old.order("set", name="zoom", text="2")
        view = old.rest()["view"]
        with Socket(server, name) as new:
            assert new.hello(view=view)["status"]["undo"] and new.state["options"]["zoom"] == "2"
            assert is_closed_within(old.link, 10)


def test_a_view_that_fails_gives_way_to_the_first_and_says_why(server):
    with Socket(server) as page:
        state = page.hello(view="time=7")
        assert state["view"] == "" and state["data"] and "time" in state["messages"][0][1]


def test_the_owners_lookup_table_survives_a_bookmark_and_a_job_gets_a_tunnel(volume, tmp_path):
    (tmp_path / "mine.lut").write_bytes(bytes(256) + bytes(range(256)) + bytes(256))
    job = {"SLURM_JOB_ID": "1", "SLURM_SUBMIT_HOST": "login.example"}
    with (
        Server(volume, "--color=mine.lut,red", folder=tmp_path, env=job) as own,
        Socket(own) as page,
    ):
        page.hello()
        page.order("set", name="color", text="blue", channel=1)
        view = page.rest()["view"]
        assert "lut" not in view
        assert page.hello(view="")["options"]["color"] == "mine.lut,red"
        page.order("view", view=view)
        assert page.rest()["options"]["color"] == "mine.lut,blue"
        tunnel = own.log().splitlines()[1].split()
        assert tunnel[:5] == ["ssh", "-N", "-L", f"{own.port}:127.0.0.1:{own.port}", "-J"]
        assert tunnel[5].endswith("login.example") and tunnel[6].endswith(socket.gethostname())


@pytest.mark.parametrize("link", ["", "192.0.2.1 5 192.0.2.2 22"])
def test_only_under_ssh_does_it_print_a_tunnel(volume, monkeypatch, link):
    for name in ("SLURM_JOB_ID", "SSH_CONNECTION"):
        monkeypatch.delenv(name, raising=False)
    with Server(volume, env={"SSH_CONNECTION": link} if link else {}) as own:
        tunnel = rf"ssh -N -L {own.port}:127.0.0.1:{own.port} \S*{socket.gethostname()}\n"
        assert bool(re.search(tunnel if link else "ssh", own.log())) == bool(link)


def test_what_keeps_it_from_starting_is_named(spimray, tmp_path):
    spimray.fails("serve", "missing.tif", saying="missing.tif")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        spimray.fails("serve", "demo:", "--port", taken.getsockname()[1], saying="--port 0")
    spimray.fails("serve", "demo:", "--port=1.5", saying="whole number", status=2)
    spimray.program = shutil.copy(COMMAND, tmp_path)
    alone = {"PATH": "", "LD_LIBRARY_PATH": str(COMMAND.parents[1] / "lib")}
    spimray.fails("serve", "demo:", saying="install libcivetweb-dev", env=alone)
