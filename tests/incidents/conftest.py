import pytest

from tests.alerts.conftest import desk, mail, serve  # noqa: F401
from tests.incidents.depot import Depot
from tests.workspaces import _in_an_empty_folder, history_url  # noqa: F401


@pytest.fixture
def depot(desk, tmp_path):  # noqa: F811
    return Depot(desk, tmp_path / "lake")
