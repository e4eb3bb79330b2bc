"""Users' own OpenCL C."""

import numpy as np
import pytest

from reference.filters import assert_close, noise, windows
from support.library import LibraryError

WEIGH_BY_PLACE = "float s = 0;\nfor (int i = 0; i < n; i++) s += v[i] * (i % 7);\nreturn s / n;"


def weighed_by_place(cells):
    return cells @ (np.arange(cells.shape[-1]) % 7) / cells.shape[-1]


def test_a_function_gets_its_window_in_z_y_x_order(run):
    data, footprint = noise((5, 7, 19), "uint16"), noise((2, 3, 4), "bool")
    for mode in "mirror", "wrap", "constant":
        step = f"generic:code={{{WEIGH_BY_PLACE}}}:footprint=@f:mode={mode}:cval=nan"
        expected = weighed_by_place(windows(data.astype(float), footprint, mode, np.nan))
        assert_close(run(data, step, f=footprint), expected, data)


def test_a_window_may_be_too_large_for_private_memory(run, tmp_path):
    data = noise((3, 5, 9), "uint16") // 256
    (tmp_path / "f.cl").write_text(WEIGH_BY_PLACE)
    expected = weighed_by_place(windows(data.astype(float), np.ones((17, 17, 17))))
    assert_close(run(data, f"generic:code=@{tmp_path}/f.cl:size=17"), expected, data)


def test_map_combine_and_finish_make_a_root_mean_square(run):
    data = noise((5, 7, 19), "uint16")
    step = "generic:map={x*x}:combine={a+b}:identity=0:finish={sqrt(a/n)}:size=4,3,2"
    assert_close(run(data, step), np.sqrt((windows(data**2.0, np.ones((2, 3, 4)))).mean(-1)), data)


def test_a_formula_sees_the_indices_and_a_second_image(run_once):
    data, flat = noise((2, 2, 3, 5, 21), "uint16"), noise((3, 5, 21), "int8")
    z, y, x = np.indices(flat.shape)
    step = "math:expr={v > 9000 ? pow(v, 0.5) * abs(w) : x + 100 * y + 1000 * z}:with=@flat"
    expected = np.where(data > 9000, data**0.5 * abs(flat.astype(float)), x + 100 * y + 1000 * z)
    assert_close(run_once(data, step, flat=flat), expected, expected)
    part = run_once(data, step, flat=flat[1], box=((0, 0, 1), (21, 5, 3)))
    np.testing.assert_array_equal(part, run_once(data, step, flat=flat[[1, 1, 1]])[:, :, 1:])
    with pytest.raises(LibraryError, match="has 20 x 5 x 3 voxels, but the data has 21 x 5 x 3"):
        run_once(data, step, flat=flat[..., :20])


def test_a_mistake_is_shown_at_the_users_own_line_and_harms_nothing(run_once, tmp_path):
    data = noise((4, 5), "uint16")
    (tmp_path / "mine.cl").write_text("float a = v[0];\n\nfloat b = oops;\nreturn a + b;\n")
    with pytest.raises(LibraryError, match=r"filter step 2 \(generic\).*mine\.cl:3:11.*oops"):
        run_once(data, "median", f"generic:code=@{tmp_path}/mine.cl")
    with pytest.raises(LibraryError, match=r"expr:1:5.*'w'"):
        run_once(data, "math:expr={v + w}")
    with pytest.raises(LibraryError, match="no return statement"):
        run_once(data, "generic:code={v[0];}")
    np.testing.assert_array_equal(run_once(data, "flip:axis=y"), data[::-1])
