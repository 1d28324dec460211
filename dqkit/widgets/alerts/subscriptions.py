"""Who is alerted and how, with a preview and a test message."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any

from markupsafe import Markup

from dqkit.alerting.sender import directory_of
from dqkit.alerts import Subscription
from dqkit.alerts.callbacks import CALLBACKS
from dqkit.alerts.people import OWNER, SHIFT, TASK_OWNER
from dqkit.alerts.routing import Directory
from dqkit.alerts.subscription import CHANNEL_OPTIONS, CHANNELS
from dqkit.alerts.trial import Trial, try_out
from dqkit.core.secrets import literal_secrets
from dqkit.monitors import Monitor
from dqkit.widgets.alerts.list_editor import ListEditor
from dqkit.widgets.forms.controls import Choice
from dqkit.widgets.forms.form import Form
from dqkit.widgets.parts.base import Widget
from dqkit.widgets.parts.layout import card, columns, row, stack
from dqkit.widgets.parts.markup import Text, badge, empty, tag, tagged
from dqkit.widgets.parts.table import Col
from dqkit.workspace import Workspace

_FIELDS = ("channel", "url", "callback", "to", "sender", "secret", "quiet_hours", "at_all")
_MORE = ("max_alerts", "min_interval", "timezone", "recovery", "overdue", "enabled")
_BESIDE = Markup('{} <span class="dq-muted">{}</span>')
_MESSAGE = Markup(
    '<div class="dq-panel" style="white-space:pre-line"><div class="dq-strong">{}</div>{}</div>'
)


def message_bubble(text: str) -> Markup:
    title, _, body = text.partition("\n")
    return _MESSAGE.format(title, body)


class SubscriptionsEditor(ListEditor[Subscription]):
    """Saves nothing itself. `subject` gives the monitor or baseline, for its owner and a preview.

    `on_change` follows a change to the list, and `on_form` one to the open form.
    """

    title = "Subscriptions"
    noun = "subscription"

    def __init__(
        self,
        subscriptions: Iterable[Subscription] = (),
        *,
        ws: Workspace | None = None,
        on_change: Callable[[], object] = bool,
        on_form: Callable[[], object] = bool,
        subject: Callable[[], Any] = lambda: None,
        title: str = "Alerts",
        hint: str = "Who is told when something goes wrong, and how.",
    ) -> None:
        cols = [
            Col("Channel", _channel, "20%"),
            Col("Goes to", _audience),
            Col("Limits", _limits, "38%", spare=True),
        ]
        super().__init__(cols, empty("Nobody is alerted", "Add a subscription to be told of failures."))
        self.ws, self._on_change, self._on_form, self._subject = ws, on_change, on_form, subject
        self.show(card(title, self.table, self.panel, hint=hint, actions=[self.add_button]))
        self.load(subscriptions)

    @property
    def subscriptions(self) -> tuple[Subscription, ...]:
        return self.items

    def change(self, items: tuple[Subscription, ...]) -> None:
        self.load(items)
        self._on_change()

    def refresh(self) -> None:
        """Contacts may have been added since the form was opened."""
        if self.form:
            self.form.controls["to"].widget.offer(self._recipients())
            self._show_preview(self.form.value)

    def opened_or_closed(self) -> None:
        self._on_form()

    def _recipients(self) -> dict[str, str]:
        self._people = directory_of(self.ws) if self.ws else Directory()
        return {
            OWNER: "of the monitor or baseline",
            TASK_OWNER: "of the task",
            **{SHIFT + name: "whoever is on shift" for name in self._people.schedules},
            **{name: each.email or each.phone or "" for name, each in self._people.contacts.items()},
        }

    def make_form(self, start: Subscription | None) -> Form[Subscription]:
        return Form(
            Subscription,
            start or {"channel": "email"},
            fields=_FIELDS,
            more=_MORE,
            options={"to": self._recipients(), "callback": list(CALLBACKS)},
            controls={"channel": Choice("Channel", [(kind.label, name) for name, kind in CHANNELS.items()])},
            on_change=self.guarded(lambda: self._follow(self.form)),
        )

    def around(self, form: Form[Subscription], buttons: list[Widget]) -> Widget:
        self.preview, self.reach = Text(), Text()
        self._follow(form)
        testing = self.button("Send a test message", self.send_test, icon="paper-plane")
        beside = stack(
            stack(Text("Preview", "dq-label"), self.preview, classes="dq-field"), self.reach, testing
        )
        return stack(columns(form, beside), row(*buttons))

    def send_test(self) -> None:
        if self.form and (subscription := self.form.submit()):
            self.work.run(self._trial(subscription, sending=True), self._report, "Sending…")

    def _follow(self, form: Form[Subscription] | None) -> None:
        if form is None:
            return
        kind = CHANNELS[form.draft.get("channel")]
        form.hide([name for name in CHANNEL_OPTIONS if name not in kind.options])
        form.controls["url"].widget.placeholder = kind.default_url or "e.g. ${HOOK_URL}"
        for name in ("url", "secret"):
            typed, server = (form.controls[name].read() or "$").strip(), name == "url" and kind.default_url
            # A widget's state can be saved with the notebook, so a pasted secret must not stay in its box.
            if literal_secrets(typed) if server else not typed.startswith("$"):
                form.update(**{name: None})
                self.notice.warn(
                    "That is a secret. Put it in an environment variable, and type ${NAME} here."
                )
        self._show_preview(form.value)
        self._on_form()

    def _show_preview(self, subscription: Subscription | None) -> None:
        if subscription is None:
            self.preview.show(empty("No preview yet", "It appears once the form is complete."))
            self.reach.show()
            return
        trial, subject = self._trial(subscription, sending=False)(), self._subject()
        of_monitor = self.ws and isinstance(subject, Monitor) and self.ws.preview_alert(subject, subscription)
        self.preview.show(message_bubble(of_monitor or trial.text))
        if trial:
            self.reach.show(_BESIDE.format(badge("passed", "Ready"), repr(trial)))
        else:
            self.reach.show(_BESIDE.format(badge("warning", "Not ready"), " ".join(trial.problems)))

    def _trial(self, subscription: Subscription, sending: bool) -> Callable[[], Trial]:
        owner = getattr(self._subject(), "owner", None)
        now = self.ws.now() if self.ws else datetime.now(UTC)
        return lambda: try_out(subscription, self._people, owner, now, sending=sending)

    def _report(self, trial: Trial) -> None:
        say = self.notice.done if trial else self.notice.warn if trial.recipients else self.notice.fail
        say(repr(trial))


def _channel(each: Subscription) -> Markup:
    return tagged(each.kind.label, each.at_all and tag("@all"), not each.enabled and tag("off"))


def _audience(subscription: Subscription) -> str:
    return ", ".join(subscription.to) if subscription.personal else subscription.address


def _limits(subscription: Subscription) -> str:
    quiet = f", quiet {subscription.quiet_hours}" if subscription.quiet_hours else ""
    return f"Up to {subscription.max_alerts}, {subscription.min_interval} apart{quiet}"
