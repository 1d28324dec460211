import signal

import pytest

pytest_plugins = ["pytester", "tests.servers", "tests.stand_ins"]

# A shell starts background jobs with Ctrl-C ignored, and the tests of interrupts would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

_SLOW_TO_START = {"spark", "lab", "mysql", "trino", "snowflake", "hologres"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        groups = {mark.args[0] for mark in item.iter_markers("xdist_group") if mark.args}
        if _SLOW_TO_START & {*groups, *getattr(item, "fixturenames", ())}:
            item.add_marker(pytest.mark.slow)
        if item.path.suffix == ".ipynb":  # Its cells share a kernel, so they must go to the same worker.
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
