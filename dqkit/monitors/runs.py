"""The reports of many monitors, as `ws.run_all` returns them."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from xml.etree import ElementTree

from dqkit.checks.lookup import distinct_labels
from dqkit.core.documents import write_atomically
from dqkit.core.numbers import plural
from dqkit.core.status import Status
from dqkit.monitors.run import Run

_MOST_FAILURES = 3
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_OUTCOMES = {
    Status.WARNING: "failure", Status.CRITICAL: "failure", Status.ERROR: "error",
    Status.SKIPPED: "skipped", Status.LEARNING: "skipped", Status.MEASURED: "skipped",
}  # fmt: skip


class Runs(list[Run]):
    """A list of the runs that were made, by monitor. That of a missed period has the kind `backfill`."""

    def __init__(self, runs: Iterable[Run] = ()) -> None:
        super().__init__(runs)
        self.left: dict[str, str] = {}
        """Why each other monitor was not due."""
        self.problems: dict[str, str] = {}
        """What should have run and could not, such as a monitor whose file does not load, and why."""
        self.given_up: list[str] = []
        """The monitors whose run outlasted the timeout."""
        self.watched: list[str] = []
        """What the watch found of deadlines and overdue monitors."""

    @property
    def blocked(self) -> bool:
        return any(run.blocked for run in self)

    @property
    def summary(self) -> str:
        return " ".join(self._about()).strip()

    def to_junit(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """JUnit XML, with a suite for each monitor and a case for each rule: at `path`, or returned."""
        root = ElementTree.Element("testsuites", name="dqkit")
        for run in self:
            began = run.started.replace(tzinfo=None).isoformat(timespec="seconds")
            # CI servers follow a test by its name, so that of a timely run holds no date.
            suite_name = _name(run) if _was_missed(run) else run.monitor
            suite = _add(root, "testsuite", name=suite_name, timestamp=began, time=f"{run.seconds:.3f}")
            for label, result in zip(
                distinct_labels([r.rule for r in run.results]), run.results, strict=True
            ):
                case = _add(suite, "testcase", classname=suite_name, name=label)
                if outcome := _OUTCOMES.get(result.status):
                    kind = {} if outcome == "skipped" else {"type": result.category}
                    _add(case, outcome, message=result.message_without_data, **kind)
        for name, why in self.problems.items():
            case = _add(_add(root, "testsuite", name=name), "testcase", classname=name, name="can be run")
            _add(case, "error", message=why)
        for element in (root, *root):
            for name, tag in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
                element.set(name, str(len(element.findall(f".//{tag}"))))
            element.set("skipped", str(len(element.findall(".//skipped"))))
        ElementTree.indent(root)
        xml = f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
        if path is None:
            return xml
        write_atomically(path, xml)
        return None

    def __repr__(self) -> str:
        lines = [self.summary]
        for run in self._failing():
            lines.append(f"  {_name(run)}{' (blocked)' * run.blocked}")
            lines += [f"    {line}" for line in _failures(run)]
        lines += [f"  {name} could not be run. {why}" for name, why in self.problems.items()]
        return "\n".join([*lines, *self.watched])

    def _repr_html_(self) -> str:
        from dqkit.render.html import fragment

        title, about = self._about()
        rows = [
            (run.status, "blocked" if run.blocked else None, _name(run), _failures(run))
            for run in self._failing()
        ]
        rows += [(Status.ERROR, "not run", name, [why]) for name, why in self.problems.items()]
        return fragment("listing.html", title=title.rstrip("."), about=about, rows=rows, notes=self.watched)

    def _failing(self) -> list[Run]:
        failing = (run for run in self if run.blocked or run.failures)
        return sorted(failing, key=lambda run: (not run.blocked, -run.status.rank))

    def _about(self) -> tuple[str, str]:
        def tally(words: Iterable[str]) -> str:
            return ", ".join(f"{count:,} {word}" for word, count in Counter(words).items())

        def outcomes(runs: list[Run]) -> str:
            words = ("blocked" if r.blocked else "with failures" if r.failures else "passing" for r in runs)
            return tally(sorted(words, key=["blocked", "with failures", "passing"].index))

        timely, late = ([run for run in self if _was_missed(run) is missed] for missed in (False, True))
        ran = f"Ran {plural(len(timely), 'monitor')}: {outcomes(timely)}." if self else "No monitor was due."
        rest = [f"Caught up on {plural(len(late), 'missed period')}: {outcomes(late)}."] * bool(late)
        return ran, " ".join(rest + [f"Not due: {tally(self.left.values())}."] * bool(self.left))


def _was_missed(run: Run) -> bool:
    return run.kind == "backfill"


def _name(run: Run) -> str:
    when = run.partition or f"{run.at:%Y-%m-%d %H:%M}"
    return f"{run.monitor}, {when}" if _was_missed(run) or run.partition else run.monitor


def _failures(run: Run) -> list[str]:
    """A message that several rules share, as when the table cannot be read, is said once."""
    by_message: dict[str, list[str]] = {}
    for result in run.failures:
        by_message.setdefault(result.message, []).append(result.rule.label)
    lines = [
        f"{labels[0] if len(labels) == 1 else plural(len(labels), 'rule')}: {message}"
        for message, labels in by_message.items()
    ]
    more = [f"and {len(lines) - _MOST_FAILURES:,} more"] if lines[_MOST_FAILURES:] else []
    return [*lines[:_MOST_FAILURES], *more] or ["Nothing was judged."]


def _add(parent: ElementTree.Element, tag: str, **attributes: str) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {k: _NOT_XML.sub("\ufffd", v) for k, v in attributes.items()})
