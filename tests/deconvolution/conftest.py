from filters.conftest import run, run_once, shared_filters  # noqa: F401
