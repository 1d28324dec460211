from datetime import timedelta

import pytest

import dqkit as dq
from dqkit.demo import nightly
from tests.deadlines.made_up import EXAMPLE, TODAY, at, history, played, run


class Night:
    """The worked example in a workspace. `look` opens it afresh, as a watcher under cron does."""

    def __init__(self, folder, runs=None, **options):
        self.heard, self.ws = [], dq.Workspace(folder, clock=lambda: TODAY - timedelta(hours=12))
        told = [dq.Subscription("callback", callback=self.heard.append)]
        self.ws.record_runs(EXAMPLE.replace(timezone="UTC"), history() if runs is None else runs)
        shared = {"margin": "30m", "subscriptions": told, "event_subscriptions": told} | options
        self.ws.save(dq.Baseline("f", tasks="F", due="05:30", **shared))
        self.ws.save(dq.Baseline("d", tasks="D", due="06:30", **shared | {"subscriptions": []}))

    def look(self, clock, *runs):
        self.ws = dq.Workspace(self.ws.folder, clock=lambda: at(clock))
        self.ws.record_runs("nightly", runs)
        self.heard.clear()
        self.last = self.ws.watch(once=True)
        return sorted(notice.title for notice in self.heard)


@pytest.fixture
def night(tmp_path):
    return Night(tmp_path)


def test_a_quiet_night_sends_nothing(night):
    assert night.look("00:00", *played(TODAY)) == night.look("02:00") == night.look("07:00") == []
    assert night.ws.forecast("f").finish == at("03:00")


def test_the_worked_example_raises_an_error_event_that_recovers(night):
    assert night.look("01:00", run("A", "00:55", "01:00", "failed")) == [
        "Baseline f is at risk",
        "Task A failed",
    ]
    assert night.ws.forecast("f").tasks.filter(task="A")["margin"].item() == timedelta(minutes=50)
    assert night.ws.events()["kind", "state", "task", "baseline"].rows() == [("error", "new", "A", "d")]
    assert "Event 1: Task A failed." in repr(night.last)
    assert night.look("01:05") == []
    assert night.look("01:20", run("A", "01:10", "01:20")) == ["Baseline f is safe", "Task A has succeeded"]
    assert night.ws.events()["state"].to_list() == ["recovered"]
    with pytest.raises(dq.DefinitionError, match="no open event 1"):
        night.ws.ignore_event(1)


def test_handling_pauses_an_event_and_ignoring_silences_it(tmp_path):
    night = Night(tmp_path)
    assert night.look("00:20", *played(TODAY)[:1]) == []
    assert night.look("00:30", run("D", "00:20", "00:30", "blocked")) == ["Task D was blocked by a monitor"]
    night.ws.handle_event(1, "1h", "Reloading")
    assert night.look("01:15") == []
    assert night.ws.events(state="handling")["note"].to_list() == ["Reloading"]
    assert night.look("01:31") == ["Task D was blocked by a monitor"]
    night.ws.ignore_event(1)
    assert night.look("02:05") == []


def test_a_slow_task_is_an_event_until_it_ends(night):
    assert night.look("00:31", run("A", "00:00")) == ["Task A has run for 31m, and usually takes 10m"]
    assert night.look("00:40", run("A", "00:00", "00:35")) == ["Task A is no longer running"]


def test_events_can_be_chosen_and_alerting_turned_off(tmp_path):
    only_errors = Night(tmp_path / "a", events="error")
    assert only_errors.look("00:31", run("A", "00:00")) == []
    silent = Night(tmp_path / "b", alerting=False)
    assert silent.look("01:00", run("A", "00:55", "01:00", "failed")) == []
    assert len(only_errors.ws.events(kind="slow")) == len(silent.ws.events(kind="error")) == 1


def test_the_warning_comes_before_the_run_starts(tmp_path):
    night = Night(tmp_path, history(last=at("03:00")))
    assert night.look("00:10") == ["Baseline f is at risk"]
    assert "should finish at 06:00, 1h after the alert time" in night.heard[0].text


def test_a_breach_alerts_at_once_and_its_end_is_told_once(night):
    assert night.look("05:20") == ["Baseline f is at risk"]
    assert night.look("05:30") == ["Baseline f is breached"]
    assert night.look("07:00", run("F", "06:00", "06:20")) == ["Baseline f was breached"]
    assert night.look("08:00") == []
    night.ws.save(night.ws.baseline("f").replace(due="09:00"))
    last = night.ws.instances("f").row(-1, named=True)
    assert (last["status"], last["deadline"], last["warned_at"]) == ("breached", at("05:30"), at("05:20"))
    assert (last["forecast"], last["finish"]) == (at("03:00"), at("06:20"))


def test_a_late_finish_alerts_even_two_days_on(night):
    assert "Baseline f was late" in night.look("48:00", run("F", "04:50", "05:10"))


def test_deadlines_from_before_the_baseline_was_made_are_no_breach(tmp_path):
    night = Night(tmp_path, history()[:-15])
    assert night.look("00:00") == []
    assert {forecast.cycle for forecast in night.last.forecasts} == {TODAY}


def test_a_broken_baseline_is_reported_and_the_others_are_watched(night):
    night.ws.save(dq.Pipeline("nightly", [task for task in EXAMPLE.tasks if task.name != "F"]))
    assert night.look("00:00") == ["Baseline f cannot be watched"]
    assert "has no task 'F'" in night.last.problems[0]
    assert {forecast.baseline.name for forecast in night.last.forecasts} == {"d"}


def test_a_disabled_baseline_is_not_watched(night):
    night.ws.save(night.ws.baseline("f").replace(enabled=False))
    assert night.look("06:00") == []


def test_the_demo_night_is_warned_of_hours_ahead_and_drawn(tmp_path):
    ws = dq.Workspace(tmp_path)
    nightly.add_to(ws)
    nightly.add_to(ws)
    statuses = [ws.forecast("finance", at(clock)).status for clock in ("00:30", "02:30", "07:00")]
    assert statuses == ["safe", "at_risk", "breached"]
    notes = [each.text for each in ws.forecast("finance", at("02:30")).plot().layout.annotations]
    assert notes == ["Alert 05:15", "Due 06:00", "Now 02:30"]
    assert "Breached" in [trace.name for trace in ws.plot_instances("finance", at("07:00"), last=5).data]
    assert ws.plot_replay("finance", TODAY).layout.annotations[0].text.startswith("At risk from 0")


def test_hourly_cycles_are_watched_one_by_one(tmp_path):
    heard, quick = [], dict.fromkeys("ABEFD", 10)
    ws = dq.Workspace(tmp_path, clock=lambda: TODAY)
    runs = [row for hour in range(-5, 2) for row in played(TODAY + timedelta(hours=hour), minutes=quick)]
    ws.record_runs(EXAMPLE.replace(every="1h", timezone="UTC"), runs)
    ws.save(
        dq.Baseline(
            "f", tasks="F", due=":50", subscriptions=[dq.Subscription("callback", callback=heard.append)]
        )
    )
    look = ws.watch(once=True, now=at("02:15"))
    assert [(each.cycle.hour, each.status) for each in look.forecasts] == [
        (0, "safe"),
        (1, "safe"),
        (2, "at_risk"),
        (3, "safe"),
    ]
    assert [notice.period for notice in heard] == [at("02:00")]
    assert ws.plot_instances("f", at("03:00")).data[-1].name == "Unfinished"


def test_a_baseline_whose_file_breaks_still_tells_its_subscribers(night):
    night.ws.path_of(dq.Baseline, "f").write_text("tasks: [")
    assert night.look("00:00") == ["Baseline f cannot be watched"]
    assert night.look("01:00") == [] and "f.yaml" in night.last.problems[0]
