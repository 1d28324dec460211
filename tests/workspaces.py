import itertools

import pytest

import dqkit as dq
from tests import servers

_NUMBERS = itertools.count()


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DQKIT_WORKSPACE", raising=False)


@pytest.fixture
def ws():
    return dq.Workspace("quality")


@pytest.fixture
def history_url(postgres_url, monkeypatch):
    """An empty PostgreSQL database, with its password as a reference."""
    import psycopg

    name = f"history{next(_NUMBERS)}"
    server = postgres_url.replace("+psycopg", "")
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"create database {name}")
    monkeypatch.setenv("HISTORY_PASSWORD", servers.PASSWORD)
    return f"{server.rpartition('/')[0]}/{name}".replace(servers.PASSWORD, "${HISTORY_PASSWORD}")


@pytest.fixture(params=["sqlite", "postgresql"])
def either_ws(request):
    history = request.getfixturevalue("history_url") if request.param == "postgresql" else None
    return dq.Workspace("quality", history)
