"""The package that ./dev conda builds."""

import shutil

import pytest

from support.paths import ROOT


@pytest.fixture(scope="module")
def installed(conda):
    return conda("-c", ROOT / "build/channel", "spimray", "python=3.13")


@pytest.fixture
def machine(bare_machine, installed):
    return bare_machine("2.28", installed)


def test_it_renders_with_no_driver_or_linker_from_the_system(machine):
    machine.check_rendering()


def test_it_reads_real_files(machine):
    machine.check_formats()


def test_it_serves(bare_machine, installed):
    bare_machine("2.34", installed).check_serving()


def test_the_loader_reads_the_machines_list_of_drivers_too(machine, installed, tmp_path):
    (tmp_path / "vendors").mkdir()
    shutil.copy(installed / "etc/OpenCL/vendors/pocl.icd", tmp_path / "vendors")
    (tmp_path / "blank.icd").write_text("")
    machine.files[installed / "etc/OpenCL/vendors/pocl.icd"] = tmp_path / "blank.icd"
    assert "(conda install pocl-cpu)" in machine("spimray", "devices", status=1)
    machine.files["/etc/OpenCL/vendors"] = tmp_path / "vendors"
    assert len(machine.drivers()) == 1


def test_napari_can_find_the_plugin(machine):
    code = "from importlib.metadata import *; print(*entry_points(group='napari.manifest').names)"
    assert machine("python", "-c", code) == "spimray\n"
