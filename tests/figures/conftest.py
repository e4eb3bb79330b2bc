import pytest


@pytest.fixture
def render(render_once):
    """Nothing here depends on the sampling form."""
    return render_once
