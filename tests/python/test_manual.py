"""The examples of the manual run, in order and with their assertions."""

import re

from support.paths import ROOT


def test_the_examples_of_the_manual_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("spimray.view", lambda *inputs, **options: {})  # no window in a test
    page = ROOT / "docs/python.md"
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S)
    assert len(blocks) >= 5
    names = {}
    for number, block in enumerate(blocks, 1):
        exec(compile(block, f"{page}, example {number}", "exec"), names)
