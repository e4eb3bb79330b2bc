import pytest


@pytest.fixture
def render(render_once, monkeypatch):
    """Nothing here depends on the sampling form, so long as the command takes the same."""
    monkeypatch.setenv("SPIMRAY_SAMPLING", "buffer")
    return render_once
