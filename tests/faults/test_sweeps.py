"""Every call that can fail ends in a right result, or in a clean error that names the cause."""

import re
import subprocess

import pytest

from faults.scenarios import SCENARIOS
from faults.sweep import ALL_FAULTS, FAULTS, Runner, Sweep, explained
from support.paths import FAULTY_COMMAND, LIBRARY

STRIDE = 1 if ALL_FAULTS else 83


@pytest.mark.parametrize("name", SCENARIOS)
def test_any_call_may_fail(name, tmp_path, monkeypatch, request):
    scenario = SCENARIOS[name]
    if "FAKE_GPU" in scenario.env:
        request.getfixturevalue("with_fake_gpu")  # which may skip
    monkeypatch.chdir(tmp_path)
    scenario.write()
    with Runner(scenario.env) as runner:
        sweep = Sweep(runner, scenario.command.split(), **scenario.how)
        for fault in scenario.faults:
            for complaint, trial in sweep.complaints(
                FAULTS[fault], 1 if fault == "write" else STRIDE
            ):
                pytest.fail(f"{fault}, {complaint}\n{explained(trial)}", pytrace=False)
            print(f"{name}, {fault}: {sweep.trials} trials, {sweep.errors} of them errors")
            assert sweep.errors, f"no fault of the kind '{fault}' had any effect"


@pytest.mark.parametrize("output", ["-o", "--values", "--report", "--save-scene"])
def test_a_device_that_is_always_full_fails_the_whole_render(spimray, output):
    SCENARIOS["render"].write()
    words = ("render", "in.tif", "-q", "--depth", "depth.tif", output, "/dev/full")
    spimray.fails(*words, saying="'/dev/full': No space left on device")


def test_each_opencl_call_of_the_library_has_a_stand_in():
    def calls(*words):
        listing = subprocess.check_output(["nm", "-D", *words], text=True)
        return set(re.findall(r" (cl[A-Z]\w+)", listing))

    assert {"clFinish"} < calls("-u", LIBRARY) <= calls("--defined-only", FAULTY_COMMAND)
