import os
import subprocess

import pytest

from fuzz.recorder import section
from support.paths import BUILD


@pytest.fixture
def replay(tmp_path, monkeypatch):
    """Runs a target once on a text and some files, and returns the lines that it prints."""
    monkeypatch.chdir(tmp_path)

    def encoded(content):
        return content.encode() if isinstance(content, str) else content

    def run(target, text="", files=()):
        parts = [section(name, encoded(content)) for name, content in dict(files).items()]
        done = subprocess.run(
            BUILD / "bin/fuzz",
            input=encoded(text) + b"".join(parts),
            env={**os.environ, "SPIMRAY_FUZZ": target, "TMPDIR": str(tmp_path)},
            capture_output=True,
            timeout=60,
        )
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode(errors="backslashreplace").splitlines()

    return run
