"""The baseline editor, which shows when the chosen tasks usually finish."""

from collections.abc import Callable
from functools import partial

from markupsafe import Markup

from dqkit.core.errors import DefinitionError, DqError
from dqkit.deadlines import Baseline, Pipeline
from dqkit.deadlines.advice import Advice
from dqkit.deadlines.clock import LAST_MINUTE, clock_of
from dqkit.widgets.alerts.subscriptions import SubscriptionsEditor
from dqkit.widgets.cells import short
from dqkit.widgets.deadlines.cells import spell_due
from dqkit.widgets.forms.controls import Choice, picked, typed
from dqkit.widgets.forms.form import Form
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.code import CodeView
from dqkit.widgets.parts.layout import Fold, card, columns, row, stack
from dqkit.widgets.parts.markup import Text, badge, empty, stats
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.questions import ask_first, save_or_ask
from dqkit.widgets.state.saving import Seen
from dqkit.workspace import Workspace

_FIELDS = ("name", "pipeline", "tasks", "due", "margin", "priority", "owner")
_MORE = ("timezone", "days", "events", "slow_after", "slow_by", "alerting", "enabled")


class BaselineEditor(Screen):
    """`on_close` gets the saved baseline, or None if the edit was cancelled."""

    title = "Baseline"

    def __init__(
        self, ws: Workspace, seen: Seen | None, on_close: Callable[[Baseline | None], object]
    ) -> None:
        super().__init__()
        self._ws, self._seen, self._on_close = ws, seen, on_close
        start = seen.definition if seen else None
        names = ws.names(Pipeline)
        self.form = Form(
            Baseline,
            start or {"pipeline": names[0], "margin": "30m"},
            fields=_FIELDS,
            more=_MORE,
            controls={
                "pipeline": Choice("Pipeline", names),
                "tasks": picked("Tasks", many=True, placeholder="Choose or type"),
                "due": typed("Deadline", "e.g. 06:00", parse=str.strip, unparse=spell_due),
            },
            on_change=self.guarded(self._changed),
        )
        self.form.put_under(
            "tasks", self.button("Cover the whole pipeline", self.take_whole_pipeline, "quiet")
        )
        self.estimate, self.code, self._advice = Text(), CodeView(), Advice("")
        self._take = self.button("Use this suggestion", self.take_advice)
        self.alerts = {
            "subscriptions": self._alerts("subscriptions", "When it is at risk, late or breached."),
            "event_subscriptions": self._alerts("event_subscriptions", "When a task fails or runs slow."),
        }
        beside = stack(
            stack(Text("Estimated finish", "dq-heading"), self.estimate, row(self._take), classes="dq-panel"),
            Fold("As code", self.code),
        )
        actions = [
            self.button("Cancel", partial(on_close, None)),
            self.button("Save baseline", self.save, "primary"),
        ]
        self.show(
            card(
                f"Edit {start.name}" if start else "New baseline",
                columns(self.form, beside, split="narrow-right"),
                hint="A promise that some tasks, and all that they wait for, finish by a time.",
                actions=actions,
            ),
            *self.alerts.values(),
        )
        self.guarded(self._changed)()

    @property
    def baseline(self) -> Baseline | None:
        return self.form.value

    def take_whole_pipeline(self) -> None:
        self.form.controls["tasks"].write(self._ws.pipeline(self.form.draft.get("pipeline")).last_tasks)

    def take_advice(self) -> None:
        self.form.update(due=self._advice.due, margin=self._advice.margin)
        self._changed()

    def refresh(self) -> None:
        for each in self.alerts.values():
            each.refresh()

    def save(self) -> None:
        for each in self.alerts.values():
            if each.unapplied:
                each.apply()
            if each.unapplied:
                raise DefinitionError("Complete or cancel the subscription that is open. Nothing was saved.")
        if baseline := self.form.submit():
            store = partial(save_or_ask, self.notice, self._ws, baseline, self._seen, self._saved)
            effect = tasks_taken(self._ws, baseline, self._seen.name if self._seen else baseline.name)
            ask_first(self.notice, effect, "Save anyway", store)

    def _saved(self, stored: Seen) -> None:
        self._on_close(stored.definition)

    def _alerts(self, field: str, hint: str) -> SubscriptionsEditor:
        def changed() -> None:
            self.form.update(**{field: self.alerts[field].subscriptions})
            self.code.set_definition(self.baseline)

        return SubscriptionsEditor(
            self.form.draft.get(field),
            ws=self._ws,
            on_change=changed,
            on_form=self.notice.clear,
            subject=lambda: self.baseline,
            title=str(Baseline.model_fields[field].title),
            hint=hint,
        )

    def _changed(self) -> None:
        draft = self.form.draft
        self.code.set_definition(self.baseline)
        pipeline = self._ws.pipeline(draft.get("pipeline"))
        last = dict.fromkeys(pipeline.last_tasks, "last task")
        self.form.controls["tasks"].widget.offer(last | dict.fromkeys(pipeline.by_name, "") | last)
        if not draft.get("tasks"):
            self.work.forget()
            self._say(empty("Choose tasks", "Their usual finish then appears here."))
            return
        # What is not filled in yet must not keep the estimate from showing.
        loosest = {"due": ":59" if pipeline.every == "1h" else clock_of(LAST_MINUTE)}
        sound = {name: value for name, value in draft.fields.items() if name not in draft.problems}
        trial = Baseline.from_data(loosest | sound | {"name": self._seen.name if self._seen else "new"})
        self.work.run(
            partial(self._ws.suggest_deadline, trial), self._advise, "Reading the history…", self._failed
        )

    def _advise(self, advice: Advice) -> None:
        if advice.usual_finish is None or advice.due is None:
            self._say(empty("No estimate yet", advice.message))
            return
        self._advice = advice
        figures = {
            "Usual finish": f"{advice.usual_finish:%H:%M}",
            "Suggested deadline": short(spell_due(advice.due)),
        }
        warning = Markup("<div>{} {}</div>").format(badge("warning", "Too tight"), advice.warning)
        parts = [stats(figures), Markup('<div class="dq-muted">{}</div>').format(advice.message)]
        content = Markup().join([*parts, warning if advice.warning else Markup()])
        self._say(Markup('<div class="dq-stack">{}</div>').format(content), takeable=True)

    def _failed(self, error: Exception) -> None:
        if isinstance(error, DqError):
            self._say(empty("No estimate", error))
        else:
            self.notice.fail(error)

    def _say(self, content: Markup, takeable: bool = False) -> None:
        self.estimate.show(content)
        reveal(self._take, takeable)


def tasks_taken(ws: Workspace, baseline: Baseline, saved_as: str) -> str:
    """What saving it would do to the others, since a task belongs to one baseline. Empty if nothing."""
    effects = []
    for other in (each for each in ws.baselines() if each.name != saved_as):
        shared = [name for name in other.tasks if name in baseline.tasks]
        if shared and baseline.enabled and other.enabled and other.pipeline in (None, baseline.pipeline):
            left = "" if len(shared) < len(other.tasks) else ", and be disabled"
            effects.append(f"{other.name} would lose {short(', '.join(shared))}{left}.")
    return " ".join(["A task belongs to one baseline.", *effects]) if effects else ""
