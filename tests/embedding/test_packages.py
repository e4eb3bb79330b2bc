"""The Debian package and the wheel."""

import re
import shutil
import sys

import pytest

from support.paths import BUILD, ROOT


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="this needs Debian's tools")
def test_the_deb_depends_on_all_that_it_links_and_renders(run, tmp_path, renders_a_real_volume):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "made", cwd=tmp_path)
    (deb,) = tmp_path.glob("made/spimray_*.deb")
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    depends = set(re.findall(r"(?:^|[,|] )([\w.+-]+)", run("dpkg-deb", "--field", deb, "Depends")))
    shutil.rmtree(tmp_path / "made")

    binaries = [*tmp_path.glob("root/usr/bin/*"), *tmp_path.glob("root/usr/**/libspimray.so.0")]
    needed = set(re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", *binaries)))
    owners = run("dpkg-query", "--search", *(f"*/{name}" for name in needed - {"libspimray.so.0"}))
    for name in needed - {"libspimray.so.0"}:
        assert depends & set(re.findall(rf"^([^:]+):.*/{re.escape(name)}$", owners, re.M)), name
    assert "pocl-opencl-icd" in depends and not any(name.endswith("-dev") for name in depends)
    assert ("libgl1" in depends) == (tmp_path / "root/usr/bin/spimray-view").exists()
    assert (tmp_path / "root/usr/share/doc/spimray/font-licence.txt").exists()
    renders_a_real_volume(tmp_path / "root/usr/bin/spimray")


def test_pip_builds_a_wheel_from_a_git_url_that_outlives_it(
    run, tmp_path, blocks, renders_a_real_volume
):
    """Unoptimised and without the window, which would only take longer."""
    clone, wheels, python = tmp_path / "clone", tmp_path / "wheels", tmp_path / "env/bin/python"
    run("git", "init", "--quiet", clone)
    git = [
        "git",
        f"--git-dir={clone}/.git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
    ]
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "commit", "--quiet", "--message=Snapshot", cwd=ROOT)

    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", tmp_path / "env")
    quick = {"SKBUILD_CMAKE_BUILD_TYPE": "None", "CMAKE_ARGS": "-DSPIMRAY_VIEWER=OFF"}
    run(
        python,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        "--no-cache-dir",
        "-w",
        wheels,
        f"git+file://{clone}",
        **quick,
    )
    (wheel,) = wheels.glob("spimray-*-py3-none-linux_*.whl")
    run(python, "-m", "pip", "install", "--no-index", wheel)
    shutil.rmtree(clone)
    shutil.rmtree(wheels)

    renders_a_real_volume(python.with_name("spimray"))
    (package,) = tmp_path.glob("env/lib/*/site-packages/spimray")
    assert (package / "py.typed").exists() and (package / "lib/font-licence.txt").exists()
    assert (package / "napari/napari.yaml").exists() and (package / "filters.pyi").exists()
    for part in ("bin/spimray-serve", "lib/spimray/libspimray-web.so"):
        if (BUILD / part).exists():
            assert f"libspimray.so.0 => {package}/" in run("ldd", package / part)
    check = f"\nassert '{package}/lib/libspimray.so.0' in open('/proc/self/maps').read()"
    run(python, "-c", blocks("README.md", "python")[0] + check, cwd=tmp_path)

    no_driver = {"OCL_ICD_VENDORS": "/nowhere", "OCL_ICD_FILENAMES": "", "CONDA_PREFIX": ""}
    code = "import spimray\ntry: spimray.render([[1]])\nexcept Exception as error: print(error)"
    assert "(pip install 'spimray[cpu]')" in run(python, "-c", code, **no_driver)
