"""Acknowledging and resolving, and what the thresholds learn from it."""

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.cli.app import main
from tests.incidents.depot import twice, with_gaps, without_lga

LEARNERS = {
    "anomalies": r.anomalies(segments={"origin": ["EWR", "JFK", "LGA"]}),
    "dynamic": r.row_count(expect=dq.Dynamic()),
}


def test_an_acknowledged_incident_alerts_only_on_news_or_after_its_pause(depot):
    depot.watch("a", rules=[r.not_null("amount"), r.unique("id")])
    depot.run("a", 0, with_gaps)
    taken = depot.ws.acknowledge_incident(1, "Asked the vendor", owner="ana", pause="3d")
    assert (taken.state, taken.owner, taken.notes[0].text) == ("acknowledged", "ana", "Asked the vendor")
    heard = []
    for day, fault in enumerate([with_gaps, lambda rows: twice(with_gaps(rows)), with_gaps], 1):
        depot.run("a", day, fault)
        heard.append(len(depot.heard))
    assert (heard, depot.ws.incidents()["state"].to_list()) == ([1, 2, 3], ["open"])


@pytest.mark.parametrize("rule", LEARNERS)
@pytest.mark.parametrize("verdict", ["real", "false_alarm", "new_level"])
def test_a_verdict_decides_whether_the_same_fails_again(depot, rule, verdict):
    depot.watch("a", rules=[LEARNERS[rule]], past=30)
    assert depot.run("a", 0, without_lga).status.failed
    depot.ws.resolve_incident(1, verdict)
    depot.load("a", 1, without_lga)
    assert depot.ws.test_run("a", "2026-03-03").status.failed == (verdict == "real")
    depot.ws.reopen_incident(1)
    assert depot.ws.test_run("a", "2026-03-03").status.failed and depot.ws.marks("a") == []


@pytest.mark.parametrize("verdict", ["false_alarm", "new_level"])
def test_anomalies_still_watch_the_other_signals(depot, verdict):
    depot.watch("a", rules=[LEARNERS["anomalies"]], past=30)
    depot.run("a", 0, without_lga)
    depot.ws.resolve_incident(1, verdict)
    run = depot.run("a", 1, lambda rows: with_gaps(without_lga(rows)))
    assert run[0].cause.startswith("amount is missing in 50% of rows") and "LGA" not in run[0].cause


def test_a_false_alarm_excuses_no_larger_or_opposite_change(depot):
    depot.watch("a", rules=[LEARNERS["dynamic"]], past=30)
    depot.run("a", 0, without_lga)
    depot.ws.resolve_incident(1, "false_alarm")
    assert not depot.run("a", 1).status.failed
    assert all(depot.run("a", 2, fault).status.failed for fault in (twice, lambda rows: rows.head(20)))


def test_a_real_incident_leaves_the_baselines_unless_its_period_was_fixed(depot):
    depot.watch("a", "b", rules=[r.row_count(expect=dq.Fluctuation("previous"))])
    depot.run_together(a=without_lga, b=without_lga)
    depot.run("b")
    depot.ws.resolve_incident(1, note="The feed was down")
    assert [(mark.kind, mark.note, mark.incident) for mark in depot.ws.marks("a")] == [
        ("incident", "The feed was down", 1)
    ]
    assert depot.ws.marks("b") == [] and depot.run("a", 1).status == "passed"


def test_a_false_alarm_is_not_raised_again_by_running_its_period_again(depot):
    depot.watch("a")
    depot.run("a", 0, with_gaps)
    depot.ws.resolve_incident(1, "false_alarm")
    depot.run("a", 0, with_gaps, minutes=60)
    depot.run("a", 1)
    assert (len(depot.heard), depot.groups(), depot.groups("open")) == (1, [["a"]], [])


def test_a_mark_is_an_incident_and_goes_with_it(depot):
    ws = depot.ws
    depot.watch("a")
    depot.run("a", 0, with_gaps)
    ws.mark_incident("a", "2026-03-02", note="Seen")
    ws.mark_incident("a", "2026-03-01", note="The load ran twice")
    assert ws.incidents()["cause", "resolution"].row(0) == ("The load ran twice", "real")
    assert [mark.incident for mark in ws.marks("a")] == [2, 1] and ws.incident(1).notes[0].text == "Seen"
    for day in ("2026-03-01", "2026-03-02"):
        ws.unmark_incident("a", day)
    ws.rename(dq.Monitor, "a", "b")
    assert depot.groups() == [["b"]]


def test_a_shared_history_keeps_incidents_too(history_url):
    ws = dq.Workspace("shared", history_url)
    ws.save(dq.Monitor("a", rules=[r.not_null("a", name="odd\0name")]))
    with ws.alerts_together():
        ws.run("a", data=pl.DataFrame({"a": [1, None]}))
    assert ws.resolve_incident(1, note="x\0y").notes[0].text == "x\0y"
    assert ws.scorecard("dimension").to_polars()["checks", "incidents"].rows() == [(1, 1)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ws: ws.incidents("opne"), "Did you mean 'open'"),
        (lambda ws: ws.incident(10**30), "There is no incident"),
        (lambda ws: ws.incident("one"), "There is no incident"),
        (lambda ws: ws.resolve_incident(1, "false alarm"), "Did you mean 'false_alarm'"),
        (lambda ws: ws.acknowledge_incident(ws.resolve_incident(1)), "Reopen it first"),
        (lambda ws: ws.incident_rows(1, "b"), "has no run in this incident"),
        (lambda ws: ws.incident_rows(1), "retain=True"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(desk, call, message):
    desk.monitor(r.not_null("a"))
    desk.run(a=[1, None])
    with pytest.raises(dq.DqError, match=message):
        call(desk.ws)


def test_the_command_line_lists_shows_and_resolves(depot, capsys):
    def say(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([*arguments, "-w", str(depot.ws.folder)])
        assert ended.value.code == 0
        return capsys.readouterr().out

    depot.watch("a", "b")
    depot.run_together(a=without_lga, b=without_lga)
    assert "a and b  origin = LGA accounts for all of the drop" in say("incidents")
    assert "LGA" in say("incident", "1", "--acknowledge", "--owner", "ana", "--rows").split("shape")[1]
    assert "Resolved as a false alarm" in say(
        "incident", "1", "--resolve", "false-alarm", "--note", "Planned"
    )
    assert say("incidents") == "No incident is open or acknowledged.\n"
    assert '"owner": "ana"' in say("incidents", "--state", "resolved", "--json")
    assert "Checks passed: 66.6% (of 6)" in say("scorecard") and '"passed"' in say("scorecard", "--json")


@pytest.mark.parametrize("how", ["deleted", "disabled", "removed by hand"])
def test_an_incident_ends_with_the_last_of_its_monitors(depot, how):
    ws = depot.ws
    depot.watch("a", "b")
    depot.run_together(a=with_gaps, b=with_gaps)
    states = []
    for name in "ab":
        if how == "deleted":
            ws.delete(dq.Monitor, name)
        elif how == "disabled":
            ws.save(ws.monitor(name).replace(enabled=False))
        else:
            ws.path_of(dq.Monitor, name).unlink()
            ws.watch(once=True)
        states += ws.incidents()["state", "resolution"].rows()
    assert states == [("open", None), ("resolved", "unwatched")]
    assert "No longer watched" in repr(ws.incident(1)) and len(ws.incident(1).notes) == 2


def test_an_incident_outlasts_a_new_name_and_a_broken_file(depot):
    depot.watch("a")
    depot.run("a", 0, with_gaps)
    depot.ws.rename(dq.Monitor, "a", "b")
    depot.ws.path_of(dq.Monitor, "b").write_text("rules: [")
    depot.ws.watch(once=True)
    assert depot.groups("open") == [["b"]]
