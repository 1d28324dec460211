import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from itertools import count

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.store.tables import task_runs
from tests.deadlines.made_up import EXAMPLE, TODAY, at, history, run

EXAMPLE = EXAMPLE.replace(timezone="UTC")


@pytest.fixture
def ws(tmp_path):
    return dq.Workspace(tmp_path / "quality")


@pytest.fixture
def shop(ws, tmp_path):
    """A pipeline whose `load` writes `ids`, and whose other tasks note that they ran."""

    class Shop:
        ids, ran = [1, 1], []

    def load():
        pl.DataFrame({"id": Shop.ids}).write_parquet(tmp_path / "orders.parquet")

    def noting(name, **options):
        return dq.Task(name, run=lambda: Shop.ran.append(name), **options)

    ws.save(dq.Monitor("orders", table=tmp_path / "orders.parquet", rules=[r.unique("id")]))
    tasks = [
        dq.Task("load", run=load, monitors=["orders"], retries=2),
        noting("revenue", after="load"),
        noting("report", after=["revenue", "customers"]),
        noting("customers"),
    ]
    Shop.pipeline = dq.Pipeline("nightly", tasks, timezone="UTC")
    return Shop


def test_a_critical_strong_rule_stops_its_descendants_alone_and_the_run_resumes(ws, shop):
    first = ws.run_pipeline(shop.pipeline, at="2026-03-02 00:00")
    assert first.statuses == {
        "load": "blocked",
        "customers": "succeeded",
        "revenue": "upstream_failed",
        "report": "upstream_failed",
    }
    assert (first.ok, shop.ran, first.outcomes["load"].attempts) == (False, ["customers"], 1)
    assert first.outcomes["load"].reports[0].at == TODAY
    assert "It is held up by load." in repr(first)
    with pytest.raises(dq.Blocked):
        first.raise_if_failed()

    shop.ids = [1, 2]
    assert ws.run_pipeline(shop.pipeline, at="2026-03-02 00:00", resume=True).ok
    assert shop.ran == ["customers", "revenue", "report"]
    assert ws.task_runs("nightly").filter(task="load")["status"].to_list() == ["blocked", "succeeded"]


def test_a_weak_rule_lets_the_run_through(ws, shop):
    ws.save(ws.monitor("orders").replace(rules=[r.unique("id", severity="weak")]))
    assert ws.run_pipeline(shop.pipeline).ok


def test_a_monitor_can_name_its_task_and_a_task_can_be_a_check_alone(ws, shop):
    ws.save(ws.monitor("orders").replace(after="nightly/check"))
    load = shop.pipeline.task("load").replace(monitors=[])
    found = ws.run_pipeline(dq.Pipeline("nightly", [load, dq.Task("check", after="load")]))
    assert found.to_polars()["status"].to_list() == ["succeeded", "blocked"]


def test_a_dry_run_does_nothing_and_shows_higher_priority_first(ws, shop):
    ws.save(shop.pipeline)
    assert list(ws.run_pipeline("nightly", dry_run=True).statuses) == [
        "load",
        "revenue",
        "customers",
        "report",
    ]
    ws.save(dq.Baseline("urgent", tasks="customers", due="06:00", priority=8))
    found = ws.run_pipeline(shop.pipeline, dry_run=True)
    assert list(found.statuses) == ["customers", "load", "revenue", "report"]
    assert found.outcomes["load"].message == "It would run, and then orders."
    assert (shop.ran, len(ws.task_runs("nightly")), len(ws.runs())) == ([], 0, 0)


def test_nothing_runs_if_a_function_or_a_monitor_is_missing(ws, shop):
    ws.save(shop.pipeline)
    with pytest.raises(dq.DefinitionError, match=r"only a name.*pipeline.bind\(load="):
        ws.run_pipeline("nightly")
    with pytest.raises(dq.DefinitionError, match="no 'order' among .* Did you mean 'orders'"):
        ws.run_pipeline(shop.pipeline.with_tasks([dq.Task("check", monitors="order")]))
    assert shop.ran == []


def test_retries_are_recorded_without_a_password(ws):
    tries = count(1)

    def flaky(cycle):
        assert cycle == TODAY
        if next(tries) < 3:
            raise OSError("postgresql://dq:hunter2@db is away")

    def pipeline(retries):
        return dq.Pipeline("p", [dq.Task("a", run=flaky, retries=retries, retry_delay="0.01s")])

    assert ws.run_pipeline(pipeline(2), at=TODAY).outcomes["a"].attempts == 3
    runs = ws.task_runs("p")
    assert runs["status"].to_list() == ["retrying", "retrying", "succeeded"]
    assert runs["message"][0] == "OSError"
    tries = count(1)
    assert ws.run_pipeline(pipeline(1), at=TODAY).statuses == {"a": "failed"}


def test_branches_run_at_the_same_time(ws):
    both = threading.Barrier(2, timeout=10)
    assert ws.run_pipeline(dq.Pipeline("p", [dq.Task(name, run=both.wait) for name in "ab"])).ok


def test_a_task_waits_for_its_earliest_start(ws):
    cycle = datetime.now(UTC)
    found = ws.run_pipeline(dq.Pipeline("p", [dq.Task("a", earliest_start="0.3s"), dq.Task("b")]), at=cycle)
    assert found.outcomes["a"].started >= cycle + timedelta(seconds=0.3)


def test_a_task_waits_for_its_previous_cycle(ws):
    def pipeline(function):
        return dq.Pipeline("p", [dq.Task("a", run=function, after_previous="a")])

    assert ws.run_pipeline(pipeline(lambda: sys.exit(3)), at="2026-03-01").statuses == {"a": "failed"}
    assert ws.run_pipeline(pipeline(lambda: None), at="2026-03-02").statuses == {"a": "upstream_failed"}
    assert ws.run_pipeline(pipeline(lambda: None), at="2026-03-01").ok
    assert ws.run_pipeline(pipeline(lambda: None), at="2026-03-02").ok


def test_tracking_records_gates_and_holds_back_descendants(ws, shop):
    ws.clock = lambda: at("26:00")
    ws.save(shop.pipeline.replace(starts="22:00"))
    with pytest.raises(dq.Blocked), ws.track("nightly", "load") as cycle:
        shop.pipeline.task("load").run()
    assert cycle == at("22:00")
    with (
        pytest.raises(dq.Blocked, match="'report' did not start: 'load' is blocked"),
        ws.track("nightly", "report"),
    ):
        shop.ran.append("report")
    with pytest.raises(KeyError), ws.track("nightly", "customers"):
        assert ws.task_runs("nightly")["status"][-1] == "running"
        raise KeyError("id")
    assert ws.task_runs("nightly")["task", "status"].rows() == [("load", "blocked"), ("customers", "failed")]
    with pytest.raises(dq.DefinitionError, match="Did you mean 'load'"), ws.track("nightly", "laod"):
        shop.ran.append("laod")
    assert shop.ran == []


def test_a_task_whose_process_died_has_failed_and_its_child_waited_for_that(ws):
    ws.save(EXAMPLE)
    code = f"import dqkit as dq\nwith {ws!r}.track('nightly', 'A'):\n print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        assert ws.task_runs("nightly")["status"].to_list() == ["running"]
        threading.Timer(0.2, process.kill).start()
        with pytest.raises(dq.Blocked, match="'A' is failed"), ws.track("nightly", "B"):
            pytest.fail("It did not wait for its parent.")
    assert ws.task_runs("nightly")["status", "message"].rows() == [
        ("failed", "Its process ended without a word.")
    ]


@pytest.mark.parametrize(("silence", "status"), [(4, "running"), (6, "failed")])
def test_a_task_on_another_machine_lives_by_its_heartbeat(ws, silence, status):
    with ws.track(EXAMPLE, "A"):
        beat = datetime.now(UTC) - timedelta(minutes=silence)
        with ws.database.transaction() as connection:
            connection.execute(task_runs.update().values(process="elsewhere 7 1", heartbeat=beat))
        assert ws.task_runs("nightly")["status"][0] == status
    assert ws.task_runs("nightly")["status"][0] == "succeeded"


def test_an_imported_run_may_end_later_and_is_given_up_after_two_days(ws):
    ws.clock = lambda: at("01:00")
    ws.record_runs(EXAMPLE, [run("A", "00:00"), run("D", "00:00")])
    assert ws.record_runs("nightly", [run("A", "00:00", "00:10")]) == 1
    assert dict(ws.task_runs("nightly")["task", "status"].rows()) == {"A": "succeeded", "D": "running"}
    ws.clock = lambda: at("49:00")
    assert ws.task_runs("nightly").filter(task="D")["status"].item() == "failed"


def test_a_repeated_record_is_refused_and_adds_nothing(ws):
    assert ws.record_runs(EXAMPLE, history(2)) == 10
    with pytest.raises(dq.DefinitionError, match="'A' in the cycle 2026-02-28 00:00 is already recorded"):
        ws.record_runs("nightly", history(3))
    assert ws.record_runs("nightly", history(3), skip_recorded=True) == 5
    assert ws.record_runs("nightly", []) == 0


def test_saving_a_baseline_settles_it_moves_tasks_and_keeps_changes(ws):
    with pytest.raises(dq.DefinitionError, match="Save or run the pipeline first"):
        ws.save(dq.Baseline("one", tasks="F", due="06:00"))
    ws.save(EXAMPLE)
    one = ws.save(dq.Baseline("one", tasks=["F", "D"], due="06:00", owner="data-team"))
    assert (one.pipeline, one.timezone) == ("nightly", "UTC")
    ws.save(dq.Baseline("two", tasks="D", due="07:00", priority=5))
    assert ws.baseline("one").tasks == ("F",)
    assert ws.priorities("nightly") == {"A": 5, "B": 5, "D": 5, "E": 1, "F": 1}
    ws.save(dq.Baseline("three", tasks="F", due="07:00"))
    assert [each.action for each in ws.changes(dq.Baseline, "one")] == ["created", "changed", "changed"]
    assert [each.name for each in ws.baselines(enabled=False)] == ["one"]
    assert [each.name for each in ws.baselines("T", priority=5)] == ["two"]
    with pytest.raises(dq.DefinitionError, match="has the baselines one, three, two"):
        ws.delete(EXAMPLE)


def test_a_baseline_that_cannot_hold_is_not_saved(ws):
    ws.save(EXAMPLE.replace(starts="22:00"))
    with pytest.raises(dq.DefinitionError, match="write 30:00"):
        ws.save(dq.Baseline("b", tasks="F", due="06:00"))
    ws.save(EXAMPLE.replace(name="other"))
    with pytest.raises(dq.DefinitionError, match="Several pipelines"):
        ws.save(dq.Baseline("b", tasks="F", due="30:00"))
    assert ws.baselines() == []


def test_a_trigger_is_recommended_from_what_tasks_write(ws, shop):
    ws.save(dq.Pipeline("p", [dq.Task("load", writes="orders.parquet"), dq.Task("other", writes="x")]))
    assert [(each.pipeline, each.task) for each in ws.recommend_trigger("orders")] == [("p", "load")]


def test_a_load_before_midnight_gates_a_task_after_it(ws):
    ws.save(dq.Pipeline("p", [dq.Task("load"), dq.Task("revenue", after="load")], timezone="UTC"))

    def run_at(clock, task, outcome=lambda: None):
        ws.clock = lambda: f"2026-03-{clock}Z"
        with ws.track("p", task):
            outcome()

    with pytest.raises(ZeroDivisionError):
        run_at("01 23:00", "load", lambda: 1 / 0)
    with pytest.raises(dq.Blocked, match="'load' is failed in the cycle of 2026-03-01"):
        run_at("02 01:30", "revenue")
    run_at("02 02:00", "load")
    run_at("02 02:30", "revenue")
    assert ws.task_runs("p")["status"].to_list() == ["failed", "succeeded", "succeeded"]


def test_a_misspelt_trigger_never_leaves_a_task_without_its_gate(ws):
    pipeline, monitor = dq.Pipeline("p", [dq.Task("load")]), dq.Monitor("m", after="p/lod")
    with pytest.raises(dq.DefinitionError, match="pipeline/task"):
        monitor.replace(after="load")
    ws.save(monitor)
    with pytest.raises(dq.DefinitionError, match=r"'m' runs after 'lod'.*Did you mean 'load'"):
        ws.run_pipeline(pipeline)
    ws.save(pipeline)
    with pytest.raises(dq.DefinitionError, match="Did you mean 'load'"):
        ws.save(monitor.replace(name="other"))


def test_a_broken_monitor_stops_only_the_pipelines_that_it_gates(ws):
    ws.save(dq.Monitor("m", after="gated/load"))
    ws.path_of(dq.Monitor, "m").write_text("rules: [")
    assert ws.run_pipeline(dq.Pipeline("free", [dq.Task("load")])).statuses == {"load": "succeeded"}
    with pytest.raises(dq.DefinitionError, match=r"m\.yaml"):
        ws.run_pipeline(dq.Pipeline("gated", [dq.Task("load")]))


def test_the_record_keeps_no_text_of_a_tasks_own_error(ws):
    def load():
        raise subprocess.CalledProcessError(1, ["psql", "password=hunter2"])

    ws.run_pipeline(dq.Pipeline("p", [dq.Task("load", run=load)]))
    assert ws.task_runs("p")["message"].to_list() == ["CalledProcessError"]
    assert b"hunter2" not in (ws.folder / "history.sqlite").read_bytes()


def test_a_scheduler_does_not_write_over_a_pipeline_file_that_has_a_slip(ws):
    ws.save(graph := dq.Pipeline("edited", [dq.Task("load")]))
    path = ws.path_of(dq.Pipeline, "edited")
    path.write_text(text := path.read_text() + "ownr: ana\n")
    with pytest.raises(dq.DefinitionError, match="ownr"):
        ws.update_graph(graph)
    assert path.read_text() == text
