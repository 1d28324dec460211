"""The button that makes an automatic monitor of the table on show, and what that found."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from markupsafe import Markup

from dqkit.monitors import Monitor
from dqkit.widgets.forms.controls import typed
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.layout import Slot, card
from dqkit.widgets.parts.markup import Text

if TYPE_CHECKING:
    from dqkit.widgets.bench_screen import BenchScreen

_CARRIED = ("name", "source", "scope", "timezone", "owner", "subscriptions", "over", "every")
_HINT = "Finds its time column, saves a monitor that learns what is usual, and fills in its past."


class WatchOffer(Slot):
    """It stands only while it would drop no edit."""

    def __init__(self, screen: "BenchScreen", on_made: Callable[[], object]) -> None:
        self._screen, self._session, self._on_made = screen, screen.session, on_made
        self._made_for = -1
        self._folder, self._result = typed("Workspace folder", self._session.folder), Text()
        self._start = screen.button("Watch this table", self._watch, "primary")
        self.work = Background(screen.notice)
        self._folder.write(self._session.folder)
        actions = [self._folder.widget.add_class("dq-inline"), self._start]
        self._offer = card("Monitor it in one click", self.work, hint=_HINT, actions=actions)
        super().__init__(self._offer.add_class("dq-offer"), self._result)

    @property
    def stands(self) -> bool:
        session = self._session
        if session.saved or session.rules or session.unapplied or not session.subject:
            return False
        monitor = session.draft.value
        undated = monitor is not None and (monitor.over or not session.follows_time)
        return bool(monitor and undated and monitor.given().keys() <= {"table", *_CARRIED})

    def refresh(self) -> None:
        if self._made_for != self._session.opening:
            self._result.show()
        reveal(self._folder.widget, not self._session.ws)
        reveal(self._offer, self.stands or self.work.busy)
        reveal(self, self.stands or self.work.busy or self._result.value)

    def _watch(self) -> None:
        session, draft = self._session, self._session.draft.value
        if not (draft and self.stands):
            return
        ws = session.use_workspace(self._folder.read())
        # A workspace that was only opened now may have that name already.
        given = {name: value for name, value in draft.given().items() if name in _CARRIED}
        given["name"] = session.unused_name(draft.name)
        watch = partial(ws.auto_monitor, draft.table or session.data, progress=False, **given)

        def work() -> tuple[Monitor, Markup]:
            made = session.home.do(watch)
            return made.monitor, Markup(made._repr_html_())

        label = "Learning from its past…"
        self.work.run(
            work, lambda made: self._made(draft, *made), label, self._failed, disabling=[self._start]
        )

    def _made(self, draft: Monitor, monitor: Monitor, found: Markup) -> None:
        session, go = self._session, self._screen.go
        session.feed(monitor.name)
        if self.stands and session.draft.value == draft:
            session.open(monitor.name)
        self._made_for = session.opening
        self._result.show(found)
        session.tell()
        self._on_made()
        offers = {}
        if go and session.saved and session.saved.name == monitor.name:
            offers = {"See its runs": lambda: go("Runs"), "Set up alerts": lambda: go("Monitor")}
        folder = session.use_workspace().folder.name
        self._screen.notice.done(f"Saved the monitor {monitor.name} in {folder}.", offers)

    def _failed(self, error: Exception) -> None:
        self._session.tell()
        self.refresh()
        self._screen.notice.fail(error)
