"""The tests that the pytest plugin collects. All of a file's rules share one scan."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import pytest

from dqkit.checks.check import check
from dqkit.checks.lookup import distinct_labels
from dqkit.checks.presenting import why_blocked
from dqkit.checks.report import Report
from dqkit.core.errors import DefinitionError, DqError
from dqkit.core.status import Status
from dqkit.rules.base import Rule
from dqkit.rules.files import rules_to_run

if TYPE_CHECKING:
    from dqkit.monitors import Monitor
    from dqkit.workspace import Workspace


class RulesFile(pytest.File):
    def rules(self) -> Sequence[Rule]:
        if not self.config.getoption("dq_data"):
            raise DefinitionError(f"Say what {self.path.name} should check, with --dq-data=FILE.")
        return rules_to_run(self.path)

    def run(self) -> Report:
        option = self.config.getoption
        return check(option("dq_data"), self.rules(), scope=option("dq_scope"), at=option("dq_at"))

    def collect(self) -> Iterator[pytest.Item]:
        try:
            labels = distinct_labels(self.rules())
        except DqError as error:
            raise self.CollectError(str(error)) from None
        for position, label in enumerate(labels):
            yield RuleItem.from_parent(self, name=" ".join(label.split()), position=position)

    @cached_property
    def outcome(self) -> Report | DqError:
        try:
            return self.run()
        except DqError as error:
            return error


class MonitorFile(RulesFile):
    """It makes a test run: judged against the history, and never a part of it."""

    def rules(self) -> Sequence[Rule]:
        return rules_to_run(self._monitor.rules)

    def run(self) -> Report:
        option = self.config.getoption
        return self._workspace.test_run(
            self._monitor, option("dq_at"), data=option("dq_data"), source=option("dq_source")
        )

    def collect(self) -> Iterator[pytest.Item]:
        for item in super().collect():
            if not self._monitor.enabled and not self.session.isinitpath(self.path):
                item.add_marker(pytest.mark.skip(reason="The monitor is disabled."))
            yield item

    @cached_property
    def _monitor(self) -> "Monitor":
        return self._workspace.monitor(unquote(self.path.stem))

    @cached_property
    def _workspace(self) -> "Workspace":
        from dqkit.workspace import Workspace

        return Workspace(self.path.parent.parent, create=False)


class RuleItem(pytest.Item):
    """It fails if the rule blocks, and is an expected failure if the policy lets the failure through."""

    def __init__(self, *, position: int, **node: Any) -> None:
        super().__init__(**node)
        self._position = position

    def runtest(self) -> None:
        assert isinstance(self.parent, RulesFile)
        if isinstance(report := self.parent.outcome, DqError):
            pytest.fail(str(report), pytrace=False)
        if report.unjudged and report.blocked:
            pytest.fail(why_blocked(report), pytrace=False)
        result = report.results[self._position]
        said = f"{result.status}: {result.message}"
        if report.policy.blocks(result):
            pytest.fail(said, pytrace=False)
        if result.status.failed:
            pytest.xfail(said)
        if result.status in (Status.SKIPPED, Status.LEARNING):
            pytest.skip(said)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
