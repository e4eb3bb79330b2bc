"""Seeds and dictionaries, made from the tests and the sources."""

import ast
import contextlib
import io
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from PIL import Image, PngImagePlugin

from fuzz import miniatures
from fuzz.recorder import OWN_TESTS, keep, record, section
from support.filtering import filter_table
from support.paths import ROOT
from support.vendor_files import luxendo_metadata

NUMBERS = "0 -1 0.5 1e-320 1e308 4194304 2147483647 2147483648 4294967296 9223372036854775807"


def literals():
    """Each text, list and dictionary that a test spells out, and the keywords of each call."""
    for path in sorted(ROOT.glob("tests/*/test_*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call):
                named = [word for word in node.keywords if word.arg]
                pairs = [(word.arg.replace("_", "-"), literal(word.value)) for word in named]
                yield {name: value for name, value in pairs if value is not None}
            elif isinstance(node, ast.Constant | ast.List | ast.Dict):
                yield literal(node)


def literal(node):
    with contextlib.suppress(ValueError, TypeError):
        return json.loads(json.dumps(ast.literal_eval(node)))
    return None


def scenes(spelled):
    names = set(re.findall(r"`--([a-z-]+)", (ROOT / "docs/options.md").read_text()))
    for item in spelled:
        if isinstance(item, dict) and (options := {k: v for k, v in item.items() if k in names}):
            yield options
        if isinstance(item, str) and (flag := re.fullmatch("--([a-z-]+)=(.*)", item)):
            yield {flag[1]: flag[2]}
    matrix = np.diag([1, -1, 0.5, 1]).tolist()
    yield {"modelview": matrix, "projection": matrix}
    yield {"modelview": matrix, "projection": [*matrix[:2], [0, 0, -1, -2], [0, 0, -1, 0]]}


def scene_seeds(options):
    for item in options:
        yield json.dumps({"spimray": 1, "input": "a/in.tif", **item}).encode()
    for table in (bytes(range(256)) * 3, b"R\tG\tB\n0 0 0 0\n1,9,9,9", b"ICOL\0\0\0\2" + bytes(30)):
        yield b'{"spimray": 1, "color": "a.lut"}' + section("a.lut", table)
    about, png = PngImagePlugin.PngInfo(), io.BytesIO()
    about.add_itxt("spimray", '{"spimray": 1, "azimuth": 30}')
    Image.new("L", (1, 1)).save(png, "png", pnginfo=about)
    yield section("scene.png", png.getvalue())


def view_seeds(options):
    for item in options:
        texts = {key: re.sub(r"[][ ']", "", str(value)) for key, value in item.items()}
        yield urlencode(texts, safe=",:").encode()


def keyframe_seeds(spelled, options):
    for item in spelled:
        if isinstance(item, list) and item and isinstance(item[0], dict) and "frame" in item[0]:
            yield json.dumps(item).encode()
    ways = [{}, {"ease": "smooth"}, {"turn": "shortest"}]
    for i, (first, second) in enumerate(itertools.pairwise(options)):
        yield json.dumps([{"frame": 0, **first}, {"frame": 9, **ways[i % 3], **second}]).encode()


def filter_seeds(spelled):
    names = {row["name"] for row in filter_table()}
    steps = {item for item in spelled if isinstance(item, str) and item.split(":")[0] in names}
    steps |= {row["example"] for row in filter_table()}
    np.save(array := io.BytesIO(), np.ones((1, 3, 3), "u1"))
    for step in steps:
        text = re.sub(r"@[\w./]+", "@a" if "with=" in step else "@k", step).encode()
        yield section("steps", text) + (section("k", array.getvalue()) if b"@k" in text else b"")
    yield section("steps", b"# objects\ngaussian:sigma=1um\nthreshold:value=3 # dim\r\nlabel\n")


TRACKMATE = """<TrackMate><Model spatialunits="nm">{}<Track TRACK_ID="0">
<Edge SPOT_SOURCE_ID="0" SPOT_TARGET_ID="1"/><Edge SPOT_SOURCE_ID="2" SPOT_TARGET_ID="0"/></Track>
<FilteredTracks><TrackID TRACK_ID="0"/></FilteredTracks></Model>
<ImageData pixelwidth="2"/></TrackMate>"""
SPOT = '<Spot ID="{0}" FRAME="{0}" POSITION_X="{0}00" POSITION_Y="900" POSITION_Z="{0}" v="{0}"/>'


def mark_seeds(spelled, sign, *kinds):
    """A file's name is the option that it is given to."""
    texts = [
        TRACKMATE.format("".join(map(SPOT.format, range(3)))),
        "track,t,x,y,v\n1,0,1,1,2\n1,3,2,3,4",
    ]
    for text in [*texts, *spelled]:
        if isinstance(text, str) and re.search(sign, text, re.I) and text.isascii():
            for kind, column in itertools.product(kinds, (b"", b"v", b"z")):
                yield column + section(kind, text.encode())


def write_spelled(folder):
    spelled = list(literals())
    options = sorted({json.dumps(item) for item in scenes(spelled)})
    options = [json.loads(item) for item in options]
    made = {
        "scene": scene_seeds(options),
        "view": view_seeds(options),
        "keyframes": keyframe_seeds(spelled, options),
        "filters": filter_seeds(spelled),
        "tables": mark_seeds(spelled, r"(x|x_um|axis-0)[,;\t].*\n", "points", "tracks"),
        "trackmate": mark_seeds(spelled, "<Track", "points", "tracks"),
        "swc": mark_seeds(spelled, r"(?m)^\d( [\d.]+){5} -?\d", "swc"),
        "luxendo": [luxendo_metadata([np.eye(3, 4)] * 2, channel="1").encode()],
    }
    for target, seeds in made.items():
        for seed in seeds:
            keep(seed, folder / target)


def write_miniatures(folder):
    for write in miniatures.WRITERS:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            for path in write():
                record(Path(path).resolve(), {}, folder)


def write_recorded(folder):
    tests = "alike arrays folders hdf5 keeping luxendo microscope_tiffs missing mutations".split()
    tests += ["positions", "specifications", "tiled_files", "zarr", *OWN_TESTS]
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "fuzz.recorder"]
        + [ROOT / f"tests/formats/test_{name}.py" for name in tests],
        env={**os.environ, "SPIMRAY_SEEDS": str(folder)},
        check=True,
    )


def write_all(folder):
    write_recorded(folder)
    write_spelled(folder)
    write_miniatures(folder)


def dictionary(patterns):
    """The words that stand in quotes in these files of lib/."""
    words = {*NUMBERS.split(), "nan", "inf", "null", "true", "[]", "{}", r"\x0a==> "}
    for path in (path for pattern in patterns for path in ROOT.glob(f"lib/{pattern}")):
        code = re.sub("#include.*", "", path.read_text())
        words.update(re.findall(r'"([\w.@:=/<>-]{2,40})"', code, re.ASCII))
    return "".join(f'"{word}"\n' for word in sorted(words))
