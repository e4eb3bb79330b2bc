"""The package that ./dev conda builds."""

import shutil

import pytest

from support.paths import ROOT

PACKAGE = "-c", ROOT / "build/channel", "spimray"


@pytest.fixture(scope="module")
def installed(conda):
    return conda(*PACKAGE, "python=3.13", "hdf5=2")


@pytest.fixture
def machine(bare_machine, installed):
    return bare_machine("2.28", installed)


def test_it_renders_with_no_driver_or_linker_from_the_system(machine):
    machine.check_rendering()


def test_it_reads_real_files_with_either_hdf5(machine, bare_machine, conda):
    machine.check_formats()
    bare_machine("2.28", conda(*PACKAGE, "hdf5=1.14")).check_formats()


def test_it_has_all_its_parts(machine, installed):
    machine.check_viewers()
    assert (installed / "bin/spimray-mpi").exists()


def test_it_serves(bare_machine, installed):
    bare_machine("2.34", installed).check_serving()


def test_it_finds_the_machines_driver(machine, installed, conda):
    other = conda("pocl-cpu=6", "binutils_impl_linux-64")
    (other / "vendors").mkdir()
    shutil.copy(other / "etc/OpenCL/vendors/pocl.icd", other / "vendors/gpu.icd")
    for library in installed.glob("lib/libpocl.so.*.*"):
        machine.files[library] = other / "vendors/gpu.icd"  # so that it cannot be loaded
    assert "conda install -c conda-forge pocl-cpu" in machine("spimray", "devices", status=1)
    machine.files |= {other: other, "/etc/OpenCL/vendors": other / "vendors"}
    assert machine.drivers() == ["6.0"]


def test_the_systems_pocl_does_not_clash_with_its_own(machine):
    machine.add_this_system()
    machine.files["/etc/OpenCL"] = "/etc/OpenCL"
    assert len(machine.drivers()) == 1
    machine.check_rendering()


def test_a_system_that_only_lists_pocl_gets_the_environments(machine):
    machine.files["/etc/OpenCL"] = "/etc/OpenCL"
    assert len(machine.drivers()) == 1


def test_it_fits_beside_napari_which_can_find_the_plugin(machine, conda):
    conda("--dry-run", *PACKAGE, "napari", "pyqt6", "h5py")
    code = "from importlib.metadata import *; print(*entry_points(group='napari.manifest').names)"
    assert machine("python", "-c", code) == "spimray\n"
