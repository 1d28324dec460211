"""Thirty tables on a PostgreSQL server of their own, which the test stops."""

from datetime import timedelta

import polars as pl
import pytest

from tests import servers
from tests.incidents.depot import DAY, MARCH_1, rows


@pytest.mark.slow
def test_a_lost_segment_two_unrelated_faults_and_a_stopped_database(desk, monkeypatch):
    ws, names = desk.ws, [f"t{number:02}" for number in range(30)]
    monkeypatch.setenv("PASSWORD", servers.PASSWORD)

    def news_of(day):
        desk.heard.clear()
        assert len(desk.at(day * DAY).ws.run_all()) == 30
        return [each for each in desk.heard if not each.recovered]

    with servers.postgres_server() as url:
        import psycopg

        with psycopg.connect(url.replace("+psycopg", ""), autocommit=True) as server:

            def load(days):
                for name in names:
                    with server.cursor().copy(f"copy {name} from stdin (format csv)") as copy:
                        copy.write(pl.concat(map(rows, days)).write_csv(include_header=False))

            for name in names:
                server.execute(f"create table {name} (id int, day date, origin text, amount int)")
            load(range(-30, 0))
            ws.add_source("warehouse", url.replace(servers.PASSWORD, "${PASSWORD}"))
            desk.at(-DAY).ws.auto_monitor_all("warehouse", subscriptions=desk.subscription, timezone="UTC")
            assert [each.name for each in ws.monitors()] == names and desk.heard == []

            load([0])
            for name in names[3:28:5]:
                server.execute(f"delete from {name} where origin = 'LGA' and day = '{MARCH_1}'")
            (alert,) = news_of(0)
            assert alert.title.startswith("Not blocked: 5 monitors failed: origin = LGA is gone")
            assert alert.lines[0] == "Incident 1: t03, t08, t13, t18 and t23."

            load([1])
            today = f"day = '{MARCH_1 + timedelta(days=1)}'"
            server.execute(f"insert into t01 select * from t01 where {today}")
            server.execute(f"update t02 set amount = null where {today}")
            assert sorted(each.topic for each in news_of(1)) == ["monitor:t01", "monitor:t02"]

    (alert,) = news_of(2)
    assert alert.title.startswith("Blocked: 30 monitors failed: Cannot connect to PostgreSQL")
    assert len(alert.lines) < 6 and len(ws.incidents("open")["monitors"][0]) == 30
