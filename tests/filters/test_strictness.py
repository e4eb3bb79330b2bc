"""PoCL's compiler lets much pass that a GPU's does not, so a pedantic one reads the kernels too."""

import shutil
import subprocess

import pytest

from support.paths import ROOT

FUNCTIONS = """
float user_expr(float v, float w, float x, float y, float z);
float user_map(float x), user_combine(float a, float b), user_finish(float a, float n);
"""
VARIANTS = [
    *(("filter_keys.cl", f"-DKEY_BYTES={width}") for width in (1, 2, 4, 8)),
    ("filter_floats.cl", "-DWIDE=0"),
    ("filter_floats.cl", "-DWIDE=0 -Xclang -cl-ext=-cl_khr_fp64"),
    ("filter_floats.cl", "-DWIDE=1"),
    ("filter_voxels.cl", "-DWIDE=1"),
    ("filter_code.cl", "-DUSER_EXPRESSION -DWIDE=1"),
    ("filter_code.cl", "-DUSER_EXPRESSION"),
    ("filter_code.cl", "-DUSER_REDUCTION"),
    ("filter_code.cl", "-DUSER_CELLS=27 -DPRIVATE_CELLS=27 -DSPACE=private"),
    ("filter_code.cl", "-DUSER_CELLS=9999 -DPRIVATE_CELLS=0 -DSPACE=global"),
]


@pytest.mark.parametrize(("file", "options"), VARIANTS)
def test_the_form_for_gpus_is_strict_opencl_c(file, options):
    names = "clang", *(f"clang-{version}" for version in range(14, 22))
    compiler = next(filter(shutil.which, names), None) or pytest.skip("clang is not installed")
    source = FUNCTIONS + f'#include "{file}"\n'
    if "SPACE" in options:
        source = "float user_code(SPACE const float *v, int n);" + source
    words = "-x cl -cl-std=CL1.2 -target spir64 -fsyntax-only -pedantic-errors -Werror"
    words += " -Xclang -finclude-default-header -D__OPENCL_VERSION__=120 -DLANES=4 -DLANE_STEP=32"
    command = [compiler, *words.split(), *options.split(), "-I", ROOT / "kernels/filter", "-"]
    subprocess.run(command, input=source, text=True, check=True)
