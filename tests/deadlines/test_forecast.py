from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

import dqkit as dq
from dqkit.deadlines.events import findings
from tests.deadlines.made_up import EXAMPLE, MINUTES, TODAY, at, history, played, run

F = dq.Baseline("f", tasks="F", due="05:30", margin="30m", timezone="UTC")
D = dq.Baseline("d", tasks="D", due="06:30", margin="30m", timezone="UTC")
BERLIN = ZoneInfo("Europe/Berlin")


def forecast(today, now, baseline=F, days=10, pipeline=EXAMPLE, **options):
    return baseline.forecast(pipeline, history(days) + today, now=at(now), **options)


def rows(forecast):
    return {row["task"]: row for row in forecast.tasks.to_dicts()}


def ending(finish):
    earlier = [run("A", "00:00", "00:10"), run("B", "00:10", "02:10"), run("E", "02:10", "02:40")]
    return [*earlier, run("F", "02:40", finish)]


def test_the_worked_example():
    found = forecast([run("A", "00:55", "01:00", "failed")], "01:00", alongside=[D])
    tasks = rows(found)
    assert tasks["E"]["latest_start"] == at("04:10")
    assert tasks["B"]["latest_finish"] == at("04:00")
    assert tasks["A"]["latest_start"] == at("01:50")
    assert tasks["A"]["margin"] == timedelta(minutes=50)
    assert (found.status, found.obstacles, tasks["B"]["state"]) == ("at_risk", ["A"], "upstream_failed")
    assert (found.finish, found.margin) == (at("04:00"), timedelta(hours=1))
    assert found.critical_path == ["A", "B", "E", "F"]
    assert "In the way: A (failed)." in found.lines


def test_alone_a_baseline_has_only_its_own_needs():
    assert rows(forecast([], "00:00"))["A"]["latest_start"] == at("02:00")


@pytest.mark.parametrize(
    ("today", "now", "days", "status"),
    [
        ([], "00:00", 10, "safe"),
        ([], "02:00", 10, "safe"),
        ([], "02:01", 10, "at_risk"),
        ([run("A", "00:00", "00:10", "blocked")], "00:10", 10, "at_risk"),
        ([run("A", "00:00", "00:10", "retrying")], "00:10", 10, "safe"),
        ([run("A", "00:00", "00:05", "failed"), run("A", "00:20")], "00:25", 10, "safe"),
        ([run("D", "00:00", "00:10", "failed")], "00:10", 10, "safe"),
        (ending("05:00"), "09:00", 10, "safe"),
        (ending("05:01"), "09:00", 10, "late"),
        (ending("05:30"), "09:00", 10, "late"),
        (ending("05:31"), "09:00", 10, "breached"),
        (ending(None), "05:30", 10, "breached"),
        ([], "01:00", 2, "unknown"),
        ([], "05:01", 2, "at_risk"),
        ([], "05:30", 0, "breached"),
        (ending("03:00"), "04:00", 0, "safe"),
        ([*ending("03:00"), run("F", "08:00", "08:01", "failed")], "09:00", 10, "safe"),
    ],
)
def test_each_status(today, now, days, status):
    assert forecast(today, now, days=days).status == status


def test_a_task_skipped_below_a_failure_is_not_done():
    today = [
        run("A", "00:00", "00:10", "failed"),
        *(run(each, "00:10", "00:10", "skipped") for each in "BEF"),
    ]
    assert forecast(today, "06:00").status == "breached"
    assert forecast([run("A", "00:00", "00:10"), *today[1:]], "06:00").status == "safe"


def test_too_little_history_is_said():
    found = forecast([], "00:00", days=2)
    assert (found.finish, found.finish_p90, found.on_time_probability, found.margin) == (None,) * 4
    assert "2 earlier cycles on record, and 3 are needed" in repr(found)
    grown = EXAMPLE.with_tasks([dq.Task("new"), dq.Task("F", after=["E", "new"])])
    assert "'new' has never succeeded" in forecast([], "00:00", pipeline=grown).unknown_because
    assert "too little history" in F.suggest(EXAMPLE, [], now=TODAY).message


def test_the_forecast_follows_the_run_and_sees_nothing_of_the_future():
    today = [run("A", "00:00", "00:40"), run("B", "00:40", "09:00")]
    on_course = forecast(today, "01:00")
    assert on_course.finish == on_course.finish_p90 == on_course.mean_finish == at("03:30")
    assert (on_course.on_time_probability, rows(on_course)["B"]["state"]) == (1, "running")
    overdue = forecast(today, "04:00")
    assert overdue.mean_finish == at("04:50") < overdue.finish < overdue.finish_p90
    assert overdue.status == "at_risk"


def test_a_warning_comes_before_the_run_starts():
    runs = history(last=at("03:00"))
    found = F.forecast(EXAMPLE, runs, now=at("00:30"))
    assert (found.cycle, found.status, found.finish) == (at("03:00"), "at_risk", at("06:00"))
    assert found.on_time_probability == 0


def test_a_deadline_of_36_00_is_noon_on_the_next_day():
    minutes = MINUTES | {"B": 30 * 60}
    baseline = F.replace(due="36:00")
    runs = history(minutes=minutes) + played(TODAY, minutes=minutes) + played(at("24:00"), minutes=minutes)
    found = baseline.forecast(EXAMPLE, runs, now=at("26:00"))
    assert (found.cycle, found.deadline, found.finish) == (TODAY, at("36:00"), at("31:00"))
    assert found.status == "safe"
    assert baseline.forecast(EXAMPLE, runs, now=at("32:00")).cycle == at("24:00")


def test_a_deadline_before_the_start_suggests_the_next_day():
    runs = history(last=at("22:00"))
    with pytest.raises(dq.DefinitionError, match="For 06:00 on the next day, write 30:00"):
        F.replace(due="06:00").forecast(EXAMPLE, runs, now=at("23:00"))
    assert F.replace(due="30:00").forecast(EXAMPLE, runs, now=at("23:00")).deadline == at("30:00")


@pytest.mark.parametrize("due", [":45", {0: "00:45", 12: "12:45"}])
@pytest.mark.parametrize("days", [0, 10])
def test_a_daily_pipeline_takes_no_deadline_for_an_hour_in_which_it_never_runs(due, days):
    with pytest.raises(dq.DefinitionError, match="runs once a day"):
        forecast([], "01:00", F.replace(due=due), days)


def test_hourly_cycles_each_have_their_deadline():
    minutes = dict.fromkeys(MINUTES, 10)
    runs = [
        row for hour in range(-30, 7) for row in played(at("00:05") + timedelta(hours=hour), minutes=minutes)
    ]
    baseline = F.replace(due={6: "06:55", 12: "12:40"}, margin="5m")
    first = baseline.forecast(EXAMPLE, runs, now=at("06:20"))
    assert (first.cycle, first.finish, first.status) == (at("06:05"), at("06:45"), "safe")
    noon = baseline.forecast(EXAMPLE, runs, now=at("07:00"), cycle=at("12:00"))
    assert (noon.cycle, noon.deadline, noon.status) == (at("12:05"), at("12:40"), "at_risk")
    with pytest.raises(dq.DefinitionError, match="no deadline for the cycle of Monday 2026-03-02 07:00"):
        baseline.forecast(EXAMPLE, runs, cycle=at("07:00"))
    with pytest.raises(dq.DefinitionError, match="runs every hour"):
        F.forecast(EXAMPLE.replace(every="1h"), runs)


@pytest.mark.parametrize(
    ("day", "finish", "margin", "status"),
    [((3, 29), "04:00", -30, "at_risk"), ((10, 25), "02:00", 90, "safe"), ((6, 1), "03:00", 30, "safe")],
)
def test_a_daylight_saving_night_is_an_hour_shorter_or_longer(day, finish, margin, status):
    cycle = datetime(2026, *day, tzinfo=BERLIN)
    baseline = F.replace(due="04:00", timezone="Europe/Berlin")
    found = baseline.forecast(EXAMPLE, history(last=cycle), now=cycle)
    assert f"{found.deadline:%H:%M} {found.finish:%H:%M}" == f"04:00 {finish}"
    assert (found.margin, found.status) == (timedelta(minutes=margin), status)


def test_the_repeated_hour_has_two_cycles():
    baseline = F.replace(due={2: "02:45"}, timezone="Europe/Berlin")
    for hour in (0, 1):
        now = datetime(2026, 10, 25, hour, 10, tzinfo=UTC)
        assert baseline.forecast(EXAMPLE, [], now=now).deadline.astimezone(UTC) == now.replace(minute=45)


def test_days_without_a_deadline_are_passed_over():
    assert forecast([], "09:00", F.replace(days=["wed"])).cycle == at("48:00")


@pytest.mark.parametrize("earliest", ["02:30", "2h30m"])
def test_an_earliest_start_holds_a_task_back(earliest):
    pipeline = EXAMPLE.with_tasks([dq.Task("E", after="B", earliest_start=earliest)])
    found = forecast([], "00:00", pipeline=pipeline)
    assert (found.finish, found.critical_path) == (at("03:20"), ["E", "F"])


def test_a_task_that_cron_starts_is_seen_to_go_by_the_clock():
    pipeline = dq.Pipeline("p", [dq.Task("A"), dq.Task("F", after="A")])
    runs = []
    for ago in range(1, 11):
        day = TODAY - timedelta(days=ago)
        runs.append({"task": "A", "cycle": day, "started": day, "finished": day + timedelta(minutes=5 * ago)})
        runs.append({"task": "F", "cycle": day, "started": at("03:00", day), "finished": at("03:20", day)})
    assert F.forecast(pipeline, [*runs, run("A", "00:00", "02:00")], now=at("02:00")).finish == at("03:20")


def test_cycles_run_after_the_fact_teach_durations_but_no_delay():
    late = timedelta(days=30)
    runs = [row | {"started": row["started"] + late, "finished": row["finished"] + late} for row in history()]
    assert F.forecast(EXAMPLE, runs, now=TODAY + late).finish == at("03:00") + late


def test_a_failure_in_the_previous_cycle_stands_in_the_way():
    pipeline = EXAMPLE.with_tasks([dq.Task("A", after_previous="D")])
    runs = history()
    next(row for row in reversed(runs) if row["task"] == "D")["status"] = "failed"
    found = F.forecast(pipeline, runs, now=TODAY)
    assert (found.status, found.obstacles, found.finish) == ("at_risk", ["D"], at("05:00"))


def test_the_advice_leaves_time_to_run_the_slowest_task_again():
    advice = F.replace(due="03:15").suggest(EXAMPLE, history(), now=at("12:00"))
    assert (advice.usual_finish, advice.due, advice.margin) == (at("27:00"), "05:00", "120m")
    assert "usual finish, 03:00, is after the alert time, 02:45" in advice.warning
    assert F.suggest(EXAMPLE, history(), now=at("12:00")).warning is None


@pytest.mark.parametrize(
    ("today", "now", "options", "found"),
    [
        ([run("A", "00:00")], "00:30", {}, []),
        ([run("A", "00:00")], "00:31", {}, [("slow", "A")]),
        ([run("A", "00:00")], "00:16", {"slow_after": "5m", "slow_by": "5m"}, [("slow", "A")]),
        ([run("A", "00:00", "00:10"), run("B", "00:10")], "02:25", {}, []),
        ([run("A", "00:00", "00:10"), run("B", "00:10")], "02:26", {}, [("slow", "B")]),
        ([*ending(None)[:2], run("E", "02:10"), run("D", "02:10")], "02:56", {"tasks": ["F", "D"]}, []),
        ([run("A", "00:00", "00:10", "blocked")], "00:10", {}, [("error", "A")]),
    ],
)
def test_events(today, now, options, found):
    assert [(each.kind, each.task) for each in findings(forecast(today, now, F.replace(**options)))] == found
