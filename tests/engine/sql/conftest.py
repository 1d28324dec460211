"""Narrows `load` to one kind of source for each dialect that has a server or a stand-in here."""

import pytest

from tests import sql_sources

_KINDS = "duckdb-connection sqlite postgres mariadb mysql spark trino hologres analyticdb snowflake"


@pytest.fixture(params=sql_sources.chosen(*_KINDS.split()))
def kind(request):
    return request.param
