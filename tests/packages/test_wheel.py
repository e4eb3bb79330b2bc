"""The wheel that ./dev wheel builds."""

import json
import subprocess

import pytest

from support.paths import ROOT
from support.server import Server


@pytest.fixture(scope="module")
def install(conda):
    """Gives an environment that has the wheel, and any further packages of conda's."""

    def install(extra, *packages):
        prefix = conda("pip", *packages)
        (wheel,) = ROOT.glob("build/wheels/spimray-*-py3-none-manylinux_2_34_*.whl")
        pip = [prefix / "bin/python", "-m", "pip", "install", "--quiet", "--no-compile"]
        subprocess.run([*pip, f"{wheel}{extra}"], check=True)
        return prefix

    return install


@pytest.fixture(scope="module")
def alone(install):
    return install("", "python=3.10")


def test_without_a_driver_it_names_the_extra_and_reads_real_files(bare_machine, alone):
    machine = bare_machine("2.34", alone)
    assert "(pip install 'spimray[cpu]')" in machine("spimray", "devices", status=1)
    machine.check_formats()


def test_it_finds_the_machines_driver(bare_machine, alone):
    machine = bare_machine("2.34", alone)
    machine.add_this_system()
    machine.files["/etc/OpenCL"] = "/etc/OpenCL"
    assert machine.drivers()[0].endswith("+debian")


def test_it_finds_the_pocl_of_its_conda_environment(bare_machine, install):
    machine = bare_machine("2.34", install("", "pocl-cpu", "binutils_impl_linux-64"))
    machine.check_rendering()
    machine.check_serving()
    machine.check_viewers()


def test_the_extra_names_what_its_linker_lacks_and_renders_beside_a_compiler(bare_machine, install):
    machine = bare_machine("2.34", install("[cpu]", "python=3.14"))
    code = "import spimray; spimray.render([[1]])"
    assert "DeviceError: PoCL needs the linker 'ld'" in machine("python", "-c", code, status=1)
    (machine.prefix / "bin/ld").symlink_to(*machine.prefix.glob("bin/*-conda-linux-gnu-ld"))
    assert "PoCL needs libgcc.a" in machine("python", "-c", code, status=1)
    machine.add_this_system()
    assert machine.drivers() == ["3.0-rc2"]
    machine.check_rendering()


def test_https_trusts_the_systems_authorities(bare_machine, alone, tmp_path):
    pem, store = tmp_path / "own.pem", tmp_path / "a.zarr"
    words = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *words.split(), "-keyout", pem, "-out", pem], check=True)
    store.mkdir()
    array = {"zarr_format": 2, "shape": [3, 4, 5], "chunks": [3, 4, 5], "dtype": "|u1"}
    (store / ".zarray").write_text(json.dumps(array | {"order": "C", "fill_value": 0}))
    machine = bare_machine("2.34", alone)
    with Server(tmp_path, pem) as server:
        assert "CA cert" in machine("spimray", "info", f"{server.url}/a.zarr", status=1)
        machine.files["/etc/pki/tls/certs/ca-bundle.crt"] = pem  # as on Red Hat's systems
        assert "uint8" in machine("spimray", "info", f"{server.url}/a.zarr")


def test_each_library_comes_with_its_licence(alone):
    (licences,) = alone.glob("lib/python3.10/site-packages/spimray-*.dist-info/licenses")
    for name in ("hdf5", "libtiff", "openssl", "sdl2", "freetype"):
        assert list(licences.glob(f"conda-forge/{name}-*/*")), name
    assert (licences / "debian/libcivetweb1.txt").exists()


def test_no_library_looks_in_the_folder_of_its_build(alone):
    libraries = list(alone.glob("lib/python3.10/site-packages/spimray.libs/*"))
    assert libraries and not [path for path in libraries if bytes(ROOT) in path.read_bytes()]
