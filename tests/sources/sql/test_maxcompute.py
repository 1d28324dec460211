"""MaxCompute, with PyODPS's own classes around a made-up project."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

import dqkit as dq
from dqkit import rules as r
from tests.servers import installed
from tests.support import require, values


def test_maxcompute_jobs_carry_their_own_settings_and_are_stopped():
    require(installed("odps"), "PyODPS is missing: pip install 'dqkit[maxcompute]'")
    from odps import ODPS
    from odps.models import Record, TableSchema

    schema = TableSchema.from_lists(["id", "at"], ["bigint", "datetime"], ["ds"], ["string"])
    jobs, stopped = [], []

    class Project(ODPS):
        def __init__(self):
            pass

        def get_project(self):
            return SimpleNamespace(reload=lambda: None)

        def get_table(self, name):
            days = {"ds='20260301'": [SimpleNamespace(size=70)]}
            return SimpleNamespace(table_schema=schema, is_virtual_view=False, iterate_partitions=days.get)

        def run_sql(self, sql, hints):
            jobs.append((sql, hints))
            row = Record(schema=TableSchema.from_lists(["m0"], ["bigint"]), values=[4])
            return SimpleNamespace(
                is_terminated=lambda: "slow" not in sql,
                stop=lambda: stopped.append(sql),
                wait_for_success=lambda: None,
                open_reader=lambda tunnel, limit: [row],
            )

    table = dq.table(Project(), "orders", timeout="0.3s")
    rules = [
        r.sql("select 4", flags="set odps.sql.allow.fullscan=true;"),
        r.sql("select slow"),
        r.table_size(),
    ]
    custom, late, size, rows = values(table, *rules, r.row_count(), scope="ds=20260301", at=datetime.now(UTC))
    assert (custom, "time limit" in late, size, rows, len(stopped)) == (4, True, 70, 4, 1)
    assert jobs[0][1] == {"odps.sql.allow.fullscan": "true"}
    assert ("r2 = '20260301'" in jobs[-1][0], jobs[-1][1]["odps.sql.timezone"]) == (True, "Etc/GMT")


@pytest.fixture
def strict_project(monkeypatch):
    """It is protected, and refuses full scans unless a job allows them."""
    require(installed("odps"), "PyODPS is missing: pip install 'dqkit[maxcompute]'")
    import odps
    from odps.errors import NoPermission, ODPSError
    from odps.models import Record, TableSchema

    class Reader(list):
        count = property(len)

    class Project:
        def __init__(self, access_id, secret, project, endpoint):
            pass

        def get_project(self):
            return SimpleNamespace(reload=lambda: None)

        def get_table(self, name):
            return SimpleNamespace(table_schema=TableSchema.from_lists(["s"], ["string"], ["ds"], ["string"]))

        def run_sql(self, sql, hints):
            def wait_for_success():
                if "20260301" not in sql and not hints.get("odps.sql.allow.fullscan"):
                    raise ODPSError("ODPS-0130071:[0,0] Table(shop,orders) is full scan with all partitions")

            def open_reader(tunnel, limit):
                if not limit:
                    raise NoPermission("The project is protected")
                row = Record(schema=TableSchema.from_lists(["m0"], ["bigint"]), values=[4])
                return Reader([row] * (10_000 if "GROUP BY" in sql else 1))

            return SimpleNamespace(
                is_terminated=lambda: True, wait_for_success=wait_for_success, open_reader=open_reader
            )

    monkeypatch.setattr(odps, "ODPS", Project)
    return "odps://id:made-up@shop/?endpoint=none"


def test_a_full_scan_needs_a_scope_or_leave(strict_project):
    (refused,) = values(dq.table(strict_project, "orders"), r.row_count())
    assert "Give a scope" in refused
    assert values(dq.table(strict_project + "&full_scan=true", "orders"), r.row_count()) == [4]


def test_a_protected_project_gives_small_results_and_never_a_cut_one(strict_project):
    rules = [r.row_count(), r.row_count(by="s"), r.satisfies("lower(s) = s")]
    rows, groups, lowered = values(dq.table(strict_project, "orders"), *rules, scope="ds=20260301")
    assert (rows, "protected" in groups, "cannot do lower, upper" in lowered) == (4, True, True)
