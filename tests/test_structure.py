"""Rules of docs/architecture.md that a compiler does not check, and docs that derive from code."""

import re
import subprocess

import pytest

from support import option_reference
from support.files import read_png
from support.paths import BUILD, COMMAND, LIBRARY, ROOT

LAYERS = (
    "base math os compute source formats registration filter mesh scene volume figure render job"
).split()
SESSION = BUILD / "lib" / "libspimray_session.a"


def includes(folder):
    for path in sorted((ROOT / folder).rglob("*.[ch]")):
        for name in re.findall(r'^#include [<"](.*)[>"]', path.read_text(), re.MULTILINE):
            yield path.relative_to(ROOT), name


def test_a_folder_uses_only_the_folders_before_it():
    assert {path.name for path in (ROOT / "lib").iterdir() if path.is_dir()} <= {
        *LAYERS,
        "include",
        "python",
    }
    for rank, layer in enumerate(LAYERS):
        for path, name in includes(f"lib/{layer}"):
            assert name.split("/")[0] not in LAYERS[rank + 1 :], path


def test_opencl_and_the_operating_system_each_stay_in_their_folder():
    for path in (ROOT / "lib").rglob("*.[ch]"):
        assert path.parent.name == "compute" or not re.search(r"\bcl[A-Z]\w+\(", path.read_text())
    for path, name in includes("lib"):
        of_system = re.match(r"sys/|unistd|fcntl|pthread|sched|signal|time\.h", name)
        assert path.parent.name == "os" or not of_system, path


def sources(*folders):
    for folder in folders:
        for path in sorted((ROOT / folder).rglob("*")):
            if path.suffix in (".c", ".cpp", ".h", ".cl"):
                yield path.relative_to(ROOT).as_posix(), path.read_text()


def test_the_renderer_stays_a_few_files():
    assert len(list((ROOT / "lib/render").iterdir())) <= 28


def test_a_plan_reads_no_voxel_and_calls_no_driver():
    text = (ROOT / "lib/render/plan.c").read_text()
    assert not re.search(r"->ops->|spim_(source_(read|fill)|memory_|buffer_|os_)|SPIM_LAUNCH", text)


def test_a_mode_is_a_row_of_the_table_and_a_step_that_nothing_else_names():
    table = (ROOT / "lib/scene/mode.c").read_text()
    steps = {path.name for path in (ROOT / "kernels/render").glob("mode_*.cl")}
    assert set(re.findall(r'"(mode_\w+\.cl)"', table)) == steps
    names = "|".join(re.findall(r'ROW\("(\w+)"', table))
    for path, text in sources("lib", "cli", "viewer", "kernels"):
        assert not re.search(r"\b(SPIM_)?MODE_[A-Z]", text), path
        if path != "lib/scene/mode.c":
            assert not any(step in text for step in steps), path
    for path, text in sources("lib/render", "lib/figure", "lib/volume"):
        assert not re.search(rf'(strcmp|same_word)\(.*"({names})"|&spim_modes\[\d', text), path


def test_the_viewer_asks_the_library_about_modes_and_names_one_only_to_choose_it():
    modes = set(re.findall(r'ROW\("(\w+)"', (ROOT / "lib/scene/mode.c").read_text()))
    also_options = {"iso"}
    for path, text in sources("viewer"):
        text = re.sub(r'spim_scene_set\(\w+, "mode", "\w+"', "", text)
        for statement in re.split("[;{}]", text):
            named = modes & set(re.findall(r'"(\w+)"', statement))
            assert named <= (set() if "mode" in statement else also_options), (path, statement)


def test_rays_and_colours_come_from_the_description_and_not_the_scene():
    for path, text in sources("lib/render", "lib/volume"):
        assert path == "lib/render/frame.c" or "SPIM_OPT_" not in text, path


def test_kernel_files_have_names_of_their_own():
    names = [path.rsplit("/", 1)[1] for path, _ in sources("kernels")]
    assert len(names) == len(set(names))


def test_the_public_headers_and_the_command_see_nothing_internal():
    for path, name in includes("lib/include"):
        assert not re.match(r"CL/|tiff|png|jansson", name), path
    for path, name in (*includes("lib/include"), *includes("cli"), *includes("viewer")):
        assert name.split("/")[0] not in LAYERS, path


def test_the_viewers_session_includes_nothing_of_a_front_end():
    front_ends = {path.name for name in ("viewer", "cli") for path in (ROOT / name).iterdir()}
    for path, name in includes("viewer/session"):
        assert not re.search(r"(?i)sdl|imgui|epoxy|\be?gl\b|x11|\.\.", name), path
        assert name.split("/")[0] not in front_ends - {"session"}, path


@pytest.mark.skipif(not SESSION.exists(), reason="the viewer is left out")
def test_sessions_share_no_variable():
    symbols = subprocess.check_output(["objdump", "--syms", SESSION], text=True)
    variables = re.findall(r" O (\S+)\s+\w+ (?:\.hidden )?(?!__)(\w\S*)", symbols)
    assert variables
    assert [name for part, name in variables if not re.search(r"\.ro(data)?\b", part)] == []


def test_exactly_the_declared_functions_are_exported():
    headers = "".join(path.read_text() for path in (ROOT / "lib/include").rglob("*.h"))
    declared = set(re.findall(r"^SPIM_API[^(]*?(\w+)\(", headers, re.MULTILINE))
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", LIBRARY], text=True)
    assert set(symbols.split()) == declared and len(declared) > 30


def test_the_command_needs_no_display_or_web_library():
    assert not re.search(
        "SDL|libGL|libX11|libmpi|civetweb|turbojpeg",
        subprocess.check_output(["ldd", COMMAND], text=True),
    )


def test_the_public_header_is_valid_cxx():
    compiler = ["c++", "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-xc++"]
    assert subprocess.run([*compiler, ROOT / "lib/include/spimray.h"]).returncode == 0


def test_the_option_reference_follows_the_table():
    page = (ROOT / "docs/options.md").read_text()
    assert page == option_reference.updated(page), "run ./dev docs"


def test_the_example_in_the_manual_runs_on_the_static_library(tmp_path):
    assert (ROOT / "examples/embed.c").read_text() in (ROOT / "docs/c.md").read_text()
    subprocess.run([BUILD / "bin" / "embed"], cwd=tmp_path, check=True)
    assert (read_png(tmp_path / "embed.png").max((1, 2)) > 0).sum() == 32


PAGES = ["README.md", *(f"docs/{path.name}" for path in sorted(ROOT.glob("docs/*.md")))]


def links(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", (ROOT / page).read_text()):
        yield (ROOT / page).parent / target if target else ROOT / page, anchor


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_their_headings(page):
    for path, anchor in links(page):
        assert path.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in headings], path


def test_the_readme_leads_to_every_page():
    assert {ROOT / page for page in PAGES[1:]} <= {path for path, _ in links("README.md")}
