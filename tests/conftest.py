import json
import os
import subprocess
from unittest import mock

import numpy as np
import pytest

from support.filtering import Filters
from support.library import Renderer
from support.paths import BUILD, COMMAND, DATA, FAULTY_COMMAND

os.environ["SPIMRAY_PREFIX"] = str(BUILD)


def pytest_collection_modifyitems(items):
    """These take a minute each, so at the end they would leave the other cores idle."""
    items.sort(key=lambda item: item.path.name != "test_oclgrind.py")


def opened_renderer(form, **wishes):
    """The library reads the variable when the first render opens the device."""
    renderer = Renderer(**wishes)
    with mock.patch.dict(os.environ, SPIMRAY_SAMPLING=form):
        renderer(np.zeros((1, 1, 1), np.uint16))
    return renderer


@pytest.fixture(scope="session", params=["buffer", "image"])
def form(request):
    return request.param


@pytest.fixture(scope="session")
def shared_renderers():
    renderers = {}
    yield lambda form: renderers.get(form) or renderers.setdefault(form, opened_renderer(form))
    for renderer in renderers.values():
        renderer.close()


@pytest.fixture
def render(shared_renderers, form):
    """A renderer in each sampling form."""
    return shared_renderers(form)


@pytest.fixture
def render_once(shared_renderers):
    """For what does not depend on the sampling form."""
    return shared_renderers("buffer")


@pytest.fixture
def new_renderer():
    """Makes renderers that have a context, and so a memory cap and a log, of their own."""
    renderers = []

    def make(form="buffer", **wishes):
        renderers.append(opened_renderer(form, **wishes))
        return renderers[-1]

    yield make
    for renderer in renderers:
        renderer.close()


class Command:
    """Runs `spimray` in the test's own folder."""

    def __init__(self, folder, program=COMMAND, env=None):
        self.folder, self.program, self.env = folder, program, env or {}

    def start(self, *words, env=None, **how):
        return subprocess.Popen(
            [self.program, *map(str, words)],
            **{"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **how},
            env={**os.environ, **self.env, **(env or {})},
            text=True,
            errors="replace",
        )

    def __call__(self, *words, status=0, **how):
        with self.start(*words, **how) as process:
            out, err = process.communicate()
        assert process.returncode == status, err
        return subprocess.CompletedProcess(words, status, out, err)

    def json(self, *words, **how):
        return json.loads(self(*words, "--json", **how).stdout)

    def fails(self, *words, saying, status=1, **how):
        """It must end with one line that holds the cause, and leave the folder as it was."""
        before = sorted(self.folder.rglob("*"))
        lines = self(*words, status=status, **how).stderr.splitlines()
        assert len(lines) == 1 and lines[0].startswith("spimray: error: "), lines
        assert saying in lines[0]
        assert sorted(self.folder.rglob("*")) == before


@pytest.fixture
def spimray(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(tmp_path)


@pytest.fixture
def with_fake_gpu(spimray, devices):
    """Gives the command on a machine whose GPU has one of the troubles of faults/opencl.c."""
    if [device["type"] for device in devices] != ["cpu"]:
        pytest.skip("the fake GPU is made from a machine's only device")
    return lambda trouble: Command(spimray.folder, FAULTY_COMMAND, {"FAKE_GPU": trouble})


@pytest.fixture(scope="session")
def data():
    """The folder of real microscopy files."""
    if not (DATA / "MANIFEST.json").exists():
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing(f"there are no real files in {DATA}")
    return DATA


@pytest.fixture(scope="session")
def devices():
    listing = subprocess.run([COMMAND, "devices", "--json"], capture_output=True, check=True)
    return json.loads(listing.stdout)


@pytest.fixture(scope="session")
def gpu(devices):
    if {device["type"] for device in devices} != {"gpu", "cpu"}:
        pytest.skip("this needs both a GPU and a CPU device")


@pytest.fixture(scope="session")
def image_limit(devices):
    """The most planes that an image of the default device may have."""
    return next(device["max_image_size"][2] for device in devices if device["chosen"])


@pytest.fixture(scope="session")
def shared_filters():
    made = {}

    def get(form="buffer", memory=0):
        if (form, memory) not in made:
            made[form, memory] = Filters(form, memory)
        return made[form, memory]

    yield get
    for filters in made.values():
        filters.close()


@pytest.fixture
def run(shared_filters, form):
    """The kernels in their CPU form and in their GPU form."""
    return shared_filters(form)


@pytest.fixture
def run_once(shared_filters):
    return shared_filters()
