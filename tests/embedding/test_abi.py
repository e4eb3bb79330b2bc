"""`./dev lint` checks the ABI. This checks that the check sees what it must."""

import platform
import shutil
import subprocess

import pytest

from support.paths import ROOT


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the baseline is that of x86-64")
@pytest.mark.parametrize(
    "header, old, new, complaint",
    [
        ("base.h", "#endif\n\n", "#endif\nSPIM_API int spim_new(void);\n", None),
        ("base.h", "spim_version(void)", "spim_release(void)", "spim_version"),
        ("scene.h", "spim_option_at(int ", "spim_option_at(int64_t ", "spim_option_at"),
        ("source.h", "int64_t t, c, z, y, x;", "int64_t t, z, c, y, x;", "spim_axes"),
        ("render.h", "SPIM_RENDER_DRAFT = 1", "SPIM_RENDER_DRAFT = 4", "SPIM_RENDER_DRAFT"),
    ],
)
def test_only_additions_pass(tmp_path, header, old, new, complaint):
    shutil.copytree(ROOT / "lib/include", tmp_path / "include")
    script = shutil.copy(ROOT / "packaging/abi", tmp_path)
    subprocess.run([script, "record", tmp_path / "include"], check=True)
    path = tmp_path / "include/spimray" / header
    before, found, after = path.read_text().rpartition(old)
    assert found
    path.write_text(before + new + after)
    ended = subprocess.run([script, "check", tmp_path / "include"], capture_output=True, text=True)
    assert ended.returncode == bool(complaint) and (complaint or "") in ended.stdout
