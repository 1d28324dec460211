"""Paged tables. Only the page on screen is formatted and sent to the browser."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ipywidgets as w
import polars as pl

from dqkit.widgets.parts.base import Widget, make, reveal
from dqkit.widgets.parts.layout import Slot
from dqkit.widgets.parts.layout import row as side_by_side
from dqkit.widgets.parts.markup import Html, Text, empty
from dqkit.widgets.parts.templates import macro, piece

_MOST_COLUMNS = 40


@dataclass(frozen=True)
class Col:
    """A `spare` column is left out in a narrow pane."""

    title: str
    cell: Callable[[Any], object]
    width: str = ""
    numeric: bool = False
    spare: bool = False


@dataclass
class Pager:
    size: int
    total: int = 0
    page: int = 0

    @property
    def last(self) -> int:
        return max(self.total - 1, 0) // self.size

    @property
    def span(self) -> slice:
        return slice(self.page * self.size, min((self.page + 1) * self.size, self.total))

    def fit(self, total: int) -> None:
        self.total = total
        self.page = min(self.page, self.last)

    def turn(self, where: str) -> None:
        wanted = {"first": 0, "previous": self.page - 1, "next": self.page + 1, "last": self.last}
        self.page = min(max(wanted.get(where, self.page), 0), self.last)


class Table(Slot):
    """Rows are any objects, told apart by `key`. `actions` answer the `action` buttons in cells by name.

    With `on_tick`, or `bulk` buttons for the ticked ones, rows have check boxes. With `search`, which gives
    a row's text, there is a filter.
    """

    def __init__(
        self,
        cols: Sequence[Col],
        *,
        key: Callable[[Any], object] = id,
        on_click: Callable[[Any], object] | None = None,
        on_tick: Callable[[], object] | None = None,
        on_page: Callable[[], object] | None = None,
        actions: Mapping[str, Callable[[Any], object]] | None = None,
        bulk: Sequence[Widget] = (),
        search: Callable[[Any], str] | None = None,
        placeholder: str = "Filter",
        page_size: int = 10,
        when_empty: object = "",
    ) -> None:
        self.cols, self.when_empty, self.pager = cols, when_empty, Pager(page_size)
        self._key, self._on_tick, self._on_page, self._search = key, on_tick, on_page, search
        self._actions = {**(actions or {}), **({"open": on_click} if on_click else {})}
        self.rows: Sequence[Any] = []
        self.matching: Sequence[Any] = []
        self._ticked: set[str] = set()
        self._current: str | None = None
        self.body = Html("", self.act)
        self.filter = make(w.Text, placeholder=placeholder)
        self.filter.observe(lambda _: self._filter(), "value")
        self._bulk, self._count = bulk, Text("", "dq-grow") if bulk else None
        self._bar = side_by_side(self._count, *bulk, classes="dq-bulk") if bulk else None
        super().__init__(self.filter, self.body, *filter(None, [self._bar]), classes="dq-list")
        self.set_rows([])

    def set_rows(self, rows: Iterable[Any]) -> None:
        self.rows = list(rows)
        reveal(self.filter, self._search and (len(self.rows) > self.pager.size or self.filter.value))
        self._match()
        self.redraw()

    def start_over(self, rows: Iterable[Any] = ()) -> None:
        """Rows of another subject, to which the filter, the ticks and the page do not apply."""
        self._ticked, self._current, self.pager.page, self.filter.value = set(), None, 0, ""
        self.set_rows(rows)

    def key_of(self, row: Any) -> str:
        # Keys pass through an HTML attribute, which would change line breaks and NULs.
        return ascii(self._key(row))

    @property
    def ticked(self) -> list[Any]:
        return [row for row in self.rows if self.key_of(row) in self._ticked]

    @property
    def ticked_in_view(self) -> list[Any]:
        """Without those that the filter hides, which a change to many rows must not reach."""
        return [row for row in self.matching if self.key_of(row) in self._ticked]

    def as_records(self, rows: Iterable[Any]) -> list[dict[str, object]]:
        """The cells of these rows by their columns' titles, for a saved view."""
        return [{col.title: col.cell(row) for col in self.cols if col.title} for row in rows]

    @property
    def on_screen(self) -> Sequence[Any]:
        return self.matching[self.pager.span]

    def tick(self, rows: Iterable[Any]) -> None:
        """Tick these and no others."""
        self._ticked = set(map(self.key_of, rows))
        self.redraw()
        if self._on_tick:
            self._on_tick()

    def select(self, row: Any | None) -> None:
        """Highlight a row, and turn to its page."""
        self._current = None if row is None else self.key_of(row)
        keys = list(map(self.key_of, self.matching))
        if self._current in keys:
            self.pager.page = keys.index(self._current) // self.pager.size
        self.redraw()

    def act(self, name: str, key: str = "") -> None:
        if name == "tick-all":
            keys = set(map(self.key_of, self.matching))
            self._ticked = self._ticked - keys if keys <= self._ticked else self._ticked | keys
        elif name == "tick" or (name == "open" and name not in self._actions):
            self._ticked ^= {key}
        elif name in self._actions:
            for row in [row for row in self.rows if self.key_of(row) == key][:1]:
                self.select(row)
                self._actions[name](row)
            return
        else:
            self.pager.turn(name)
            self._turned()
            return
        self.tick(self.ticked)

    def redraw(self) -> None:
        self._count_ticked()
        if not self.matching:
            self.body.show(empty("Nothing matches", "Try fewer words.") if self.rows else self.when_empty)
            return
        self.body.show(
            piece(
                "table.html",
                cols=self.cols,
                rows=[(self.key_of(row), row) for row in self.on_screen],
                pager=self.pager,
                current=self._current,
                clickable="open" in self._actions,
                ticked=self._ticked if self._on_tick or self._bulk else None,
                all_ticked=all(self.key_of(row) in self._ticked for row in self.matching),
            )
        )

    def _count_ticked(self) -> None:
        if self._count:
            ticked, shown = len(self.ticked), len(self.ticked_in_view)
            hidden = f", without {ticked - shown:,} that the filter hides" if shown < ticked else ""
            self._count.show(f"{shown:,} ticked{hidden}")
            reveal(self._bar, ticked)
            for button in self._bulk:
                button.disabled = not shown

    def _match(self) -> None:
        words, search = self.filter.value.casefold().split(), self._search
        self.matching = self.rows
        if words and search:
            self.matching = [row for row in self.rows if all(map(search(row).casefold().__contains__, words))]
        self.pager.fit(len(self.matching))

    def _filter(self) -> None:
        self.pager.page = 0
        self._match()
        self._turned()

    def _turned(self) -> None:
        self.redraw()
        if self._on_page:
            self._on_page()


class FrameTable(Html):
    """A frame's rows as they are. `marked` columns stand out, and come first."""

    def __init__(self, page_size: int = 8) -> None:
        super().__init__("", lambda name, _row: self.turn(name))
        self.frame: pl.DataFrame | pl.LazyFrame = pl.DataFrame()
        self.pager = Pager(page_size)
        self._marked: Collection[str] = ()

    def set_frame(self, frame: pl.DataFrame | pl.LazyFrame | None, marked: Collection[str] = ()) -> None:
        self.frame, self._marked = pl.DataFrame() if frame is None else frame, marked
        self.pager.fit(self.frame.lazy().select(pl.len()).collect().item())
        self.turn("first")

    def turn(self, where: str) -> None:
        self.pager.turn(where)
        if not self.pager.total:
            self.show()
            return
        page = self.frame.slice(self.pager.span.start, self.pager.size).lazy().collect()
        order = sorted(range(page.width), key=lambda position: page.columns[position] not in self._marked)
        rows = macro("rows", page[:, order[:_MOST_COLUMNS]], self._marked)
        self.show(rows + piece("pager.html", pager=self.pager, hidden=page.width - _MOST_COLUMNS))
