from tests.alerts.conftest import desk, mail, serve  # noqa: F401
