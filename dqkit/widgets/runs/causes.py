"""The segments of the table that account for one failed result of a run."""

from markupsafe import Markup

from dqkit.checks.result import Result
from dqkit.core.status import Status
from dqkit.monitors import Run
from dqkit.rules.kinds.anomalies import Anomalies
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.layout import Slot, card
from dqkit.widgets.parts.markup import Text
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.state.session import Session

_HINT = "Finds the segments that account for it, in the table as it is now."


class Causes(Slot):
    def __init__(self, screen: Screen, session: Session) -> None:
        self._session, self._found, self.work = session, Text(), Background(screen.notice)
        ask = screen.button("Explain", self._explain, icon="search")
        super().__init__(card("Where it comes from", self.work, self._found, hint=_HINT, actions=[ask]))

    def load(self, run: Run, result: Result) -> None:
        self._run, self._result = run, result
        self.work.forget()
        self._found.show()
        rule, failed = result.rule, result.status in (Status.WARNING, Status.CRITICAL)
        # A metric needs an earlier partition, or other groups, to be set against.
        # An anomaly's message is its explanation.
        failed = failed and not isinstance(rule, Anomalies)
        reveal(self, failed and rule.sliceable and (rule.has_problem_rows or run.partition or rule.by))

    def _explain(self) -> None:
        run, result = self._run, self._result
        subject = self._session.subject_of_run(run)
        self.work.run(
            lambda: Markup(subject.explain(run, result)._repr_html_()),
            self._found.show,
            "Comparing segments…",
            failed=self._found.show,
        )
