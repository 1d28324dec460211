"""Rules from elsewhere: a file or pasted text of any tool, or the workspace's other monitors."""

from collections.abc import Callable
from functools import partial

from markupsafe import Markup

from dqkit.core.numbers import plural
from dqkit.exchange.imported import Imported
from dqkit.rules.base import Rule
from dqkit.widgets import cells
from dqkit.widgets.forms.controls import typed
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.layout import Slot, card, columns, row
from dqkit.widgets.parts.markup import Html, empty
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.parts.table import Col, Table
from dqkit.widgets.state.session import Session


class Importer(Slot):
    def __init__(self, screen: Screen, session: Session, on_done: Callable[[list[Rule]], object]) -> None:
        self._session, self._on_done = session, on_done
        self._screen = screen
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
        tools = "Of dqkit, dbt, Soda, Great Expectations, pandera, ODCS or DataWorks"
        self._choices = columns(
            card("Import from a file", self._text.widget, buttons, hint=tools),
            card("Copy from other monitors", self.others, self._copy),
        )
        super().__init__(self._choices)

    def refresh(self) -> None:
        self.show(self._choices)
        reveal(self._choices, True)
        ws, own = self._session.ws, self._session.saved and self._session.saved.name
        monitors = [each for each in (ws.monitors() if ws else ()) if each.name != own]
        self.others.set_rows((each.name, rule) for each in monitors for rule in each.rules)
        self.others.tick([])

    def _count(self) -> None:
        count = len(self.others.ticked)
        self._copy.description = f"Copy {plural(count, 'rule') if count else 'rules'}"
        self._copy.disabled = not count

    def _read(self) -> None:
        from dqkit.exchange.importing import import_rules, import_text

        text = (self._text.read() or "").strip()
        is_path = "\n" not in text and text.lower().endswith((".yaml", ".yml", ".json"))
        imported = import_rules(text) if is_path else import_text(text)
        if len(imported.tables) > 1 or imported.skipped or imported.notes:
            self._review(imported)
        else:
            self._finish(imported.rules_of())

    def _review(self, imported: Imported) -> None:
        """Nothing is added until what was skipped has been shown, and a table chosen."""
        screen, tables = self._screen, [(name, rules) for name, rules in imported.tables.items() if rules]
        choices = [
            screen.button(
                f"Add {plural(len(rules), 'rule')} of {name}", partial(self._finish, rules), "primary"
            )
            for name, rules in tables
        ]
        buttons = row(*choices, screen.button("Back", self.refresh))
        reveal(self._choices, False)
        self.show(self._choices, buttons, Html(Markup(imported._repr_html_())))

    def _finish(self, rules: list[Rule]) -> None:
        self._on_done(rules)
        self._text.write(None)
