"""`cmake --install`, and the programs that are built against it."""

import re
import shlex

import pytest

from support.files import read_png
from support.paths import BUILD, ROOT

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


@pytest.fixture
def build_and_run(run, prefix, tmp_path):
    def build_and_run(compiler, name, code):
        (tmp_path / name).write_text(code)
        where = prefix.glob("lib*/**/pkgconfig")
        flags = run("pkg-config", "--cflags", "--libs", "spimray", PKG_CONFIG_PATH=next(where))
        run(*compiler, *STRICT, name, *shlex.split(flags), cwd=tmp_path)
        library = next(prefix.rglob("libspimray.so")).parent
        return run("./a.out", cwd=tmp_path, LD_LIBRARY_PATH=library)

    return build_and_run


def assert_shows_the_example(picture):
    """It lights one voxel in each of 32 rows."""
    assert (read_png(picture).max((1, 2)) > 0).sum() == 32


def test_the_manuals_program_builds_with_pkg_config(build_and_run, blocks, tmp_path):
    code = blocks("docs/c.md", "c")[0]
    assert len(code.splitlines()) <= 30
    build_and_run(["cc", "-std=c11"], "embed.c", code)
    assert_shows_the_example(tmp_path / "embed.png")


@pytest.mark.parametrize(
    "name, compiler", [("reader.c", "cc -std=c11"), ("live.cpp", "c++ -std=c++11")]
)
def test_the_examples_print_what_they_say(build_and_run, name, compiler):
    code = (ROOT / "examples" / name).read_text()
    claimed = re.findall(r"prints: (.*?)(?: \*/)?$", code, re.M)
    assert claimed and build_and_run(compiler.split(), name, code).splitlines() == claimed


def test_the_manuals_cmake_project_finds_the_package(run, prefix, blocks, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(blocks("docs/c.md", "cmake")[0])
    (tmp_path / "embed.c").write_text(blocks("docs/c.md", "c")[0])
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    run("build/embed", cwd=tmp_path)
    assert_shows_the_example(tmp_path / "embed.png")


def test_add_subdirectory_works_with_every_option_off(run, blocks, tmp_path):
    project = blocks("docs/c.md", "cmake")[0]
    project = re.sub(r"find_package\(.*\)", f'add_subdirectory("{ROOT}" spimray)', project)
    (tmp_path / "CMakeLists.txt").write_text(project)
    (tmp_path / "embed.c").write_text(blocks("docs/c.md", "c")[0])
    options = re.findall(r"^option\((\w+) .* ON\)", (ROOT / "CMakeLists.txt").read_text(), re.M)
    assert len(options) >= 4
    run("cmake", "-B", "build", *(f"-D{option}=OFF" for option in options), cwd=tmp_path)
    run("cmake", "--build", "build", "--parallel", 2, "--target", "embed", cwd=tmp_path)
    run("build/embed", cwd=tmp_path)
    assert_shows_the_example(tmp_path / "embed.png")

    assert not re.search(
        "hdf5|curl", run("readelf", "-d", tmp_path / "build/spimray/lib/libspimray.so")
    )
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (tmp_path / "build/CMakeCache.txt").read_text()
    run("cmake", "--install", "build", "--prefix", "parent", cwd=tmp_path)
    assert not (tmp_path / "parent").exists()


def test_the_moved_programs_use_their_own_library_and_name_no_file_of_the_checkout(
    run, prefix, renders_a_real_volume
):
    built = {path.name for path in BUILD.glob("bin/spimray*")}
    assert {path.name for path in prefix.glob("bin/*")} == built
    modules = list(prefix.rglob("libspimray-*.so"))
    assert len(modules) == len(list(BUILD.glob("lib/spimray/*.so")))
    for program in (*prefix.glob("bin/*"), *modules):
        assert f"libspimray.so.0 => {prefix}/" in run("ldd", program)
    for path in filter(lambda path: path.is_file(), prefix.rglob("*")):
        for folder in (ROOT, BUILD, prefix.with_name("first")):
            assert bytes(folder) + b"/" not in path.read_bytes(), path
    renders_a_real_volume(prefix / "bin/spimray")


def test_only_spim_symbols_are_exported_and_nothing_headless_links_a_display_or_mpi(run, prefix):
    library = next(prefix.rglob("libspimray.so.0"))
    symbols = run("nm", "-D", "--defined-only", "-j", library).split()
    assert "spim_render" in symbols and all(name.startswith("spim_") for name in symbols)
    for binary in (library, prefix / "bin/spimray"):
        assert not re.search(r"lib(SDL|E?GL|OpenGL|epoxy|X11|mpi)", run("ldd", binary))


def test_every_command_has_a_page_with_all_its_options(run, prefix):
    program = prefix / "bin/spimray"
    commands = re.findall(r"^  (\w+) ", run(program, "--help"), re.M)
    assert len(commands) >= 10
    for name in ["spimray", *(f"spimray-{command}" for command in commands)]:
        page = prefix / f"share/man/man1/{name}.1"
        assert run("sh", "-c", 'groff -man -Tutf8 -ww -z "$0" 2>&1', page) == ""
        text = run("groff", "-man", "-Tutf8", "-P-cbou", "-rLL=999n", page)
        if name == "spimray":
            assert all(f"spimray-{command}(1)" in text for command in commands)
            continue
        flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", run(program, name[8:], "--help"), re.M)
        assert re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", text, re.M) == flags


@pytest.mark.parametrize(
    "line, expected",
    [
        ("ren", "render"),
        ("render in.tif --azi", "--azimuth"),
        ("render --view x", "xy xz"),
        ("render --mode=max,m", "max,max max,mean max,min"),
        ("movie --color magm", "magma"),
        ("filter -f medi", "median:"),
        ("render -f gaussian:sig", "sigma="),
        ("render -f gaussian:sigma=2:mode=w", "wrap"),
        ("info --azi", ""),
        ("render -o ", ""),
    ],
)
def test_bash_completes_commands_options_and_values(run, prefix, line, expected):
    script = 'source "$0"; COMP_POINT=${#COMP_LINE}; _spimray "$@"; echo "${COMPREPLY[*]}"'
    completion = prefix / "share/bash-completion/completions/spimray"
    last = re.split("[ =:]", line)[-1]
    found = run(
        "bash", "-c", script, completion, prefix / "bin/spimray", last, COMP_LINE=f"s {line}"
    )
    assert found.strip() == expected


@pytest.mark.skipif(not (BUILD / "bin/spimray-view").exists(), reason="the viewer is left out")
def test_the_desktop_entry_is_valid_and_has_its_icon(run, prefix):
    assert run("desktop-file-validate", prefix / "share/applications/spimray.desktop") == ""
    assert (prefix / "share/icons/hicolor/scalable/apps/spimray.svg").exists()
