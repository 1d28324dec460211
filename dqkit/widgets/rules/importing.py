"""Rules from elsewhere: pasted YAML, a rules file, or the workspace's other monitors."""

from collections.abc import Callable

from dqkit.core.numbers import plural
from dqkit.rules.base import Rule
from dqkit.rules.files import load_rules, parse_rules
from dqkit.widgets import cells
from dqkit.widgets.forms.controls import typed
from dqkit.widgets.parts import Col, Screen, Slot, Table, card, columns, empty, row
from dqkit.widgets.state.session import Session


class Importer(Slot):
    def __init__(self, screen: Screen, session: Session, on_done: Callable[[list[Rule]], object]) -> None:
        self._session, self._on_done = session, on_done
        self._text = typed("A file's path, or its YAML", "rules:\n- {kind: not_null, col: id}", lines=8)
        self.others = Table(
            [
                Col("Rule", lambda found: cells.rule_cell(found[1], cells.expected(found[1]))),
                Col("Monitor", lambda found: found[0], "32%"),
            ],
            on_tick=self._count,
            search=lambda found: f"{found[0]} {found[1].label} {found[1]!r}",
            placeholder="Filter by monitor, name, kind or column",
            page_size=6,
            when_empty=empty(
                "No other monitor has rules", "Those of the workspace's monitors are listed here."
            ),
        )
        self._copy = screen.button(
            "Copy rules", lambda: on_done([rule for _, rule in self.others.ticked]), "primary"
        )
        buttons = row(
            screen.button("Import", self._read, "primary"), screen.button("Cancel", lambda: on_done([]))
        )
        super().__init__(
            columns(
                card("Import from YAML", self._text.widget, buttons),
                card("Copy from other monitors", self.others, self._copy),
            )
        )

    def refresh(self) -> None:
        ws, own = self._session.ws, self._session.saved and self._session.saved.name
        monitors = [each for each in (ws.monitors() if ws else ()) if each.name != own]
        self.others.set_rows((each.name, rule) for each in monitors for rule in each.rules)
        self.others.tick([])

    def _count(self) -> None:
        count = len(self.others.ticked)
        self._copy.description, self._copy.disabled = (
            f"Copy {plural(count, 'rule') if count else 'rules'}",
            not count,
        )

    def _read(self) -> None:
        text = (self._text.read() or "").strip()
        is_path = "\n" not in text and text.lower().endswith((".yaml", ".yml"))
        self._on_done(load_rules(text) if is_path else parse_rules(text))
        self._text.write(None)
