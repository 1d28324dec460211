"""Templates to pick from: searchable, and grouped by what they check."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import ipywidgets as w

from dqkit.core.schema import Type
from dqkit.rules.base import Rule
from dqkit.rules.templates import Catalogue, SqlTemplate, Template, templates
from dqkit.widgets.parts.base import make
from dqkit.widgets.parts.layout import Slot
from dqkit.widgets.parts.markup import Html
from dqkit.widgets.parts.templates import piece
from dqkit.widgets.rules.nested import own_fields

if TYPE_CHECKING:
    from dqkit.workspace import Workspace

AnyTemplate = Template | SqlTemplate
_COMMON = "Common"
_COMMON_IDS = (
    "null_count_zero", "duplicate_count_zero", "between", "enum_rows_zero", "format_named", "format_regex",
    "satisfies", "references", "row_count_positive", "row_count_dynamic", "freshness", "sql_rows",
)  # fmt: skip


def templates_of(ws: "Workspace | None") -> Catalogue:
    return all_templates(ws.load_all(SqlTemplate) if ws else ())


def all_templates(custom: Iterable[AnyTemplate] = ()) -> Catalogue:
    """A kind of rule that no template covers gets a plain one."""
    covered = {template.kind for template in templates.values()}
    plain = [_plain(name, kind) for name, kind in Rule.kinds.items() if name not in covered]
    return Catalogue([*templates.values(), *plain, *custom])


def _plain(name: str, kind: type[Rule]) -> Template:
    title, has_column = name.replace("_", " ").capitalize(), "col" in own_fields(kind)
    return Template(name, title, "Other", name, "field" if has_column else "table", kind.accepts)


class Gallery(Slot):
    def __init__(self, on_pick: Callable[[AnyTemplate], object]) -> None:
        self._on_pick, self._catalogue, self._category = on_pick, templates, _COMMON
        self._fits: Type | None = None
        self.search = make(w.Text, placeholder="Search templates")
        self.search.observe(lambda _: self._draw(), "value")
        self._tiles = Html("", self.act)
        super().__init__(self.search, self._tiles)

    def offer(self, catalogue: Catalogue, fits: Type | None = None) -> None:
        self._catalogue, self._fits, self._category, self.search.value = catalogue, fits, _COMMON, ""
        self._draw()

    def act(self, name: str, key: str) -> None:
        if name == "pick":
            for template in [each for each in self._catalogue.values() if ascii(each.id) == key]:
                self._on_pick(template)
        else:
            self._category, self.search.value = key, ""
            self._draw()

    def _draw(self) -> None:
        words, fitting = self.search.value, self._catalogue.search(fits=self._fits)
        common = [fitting[id] for id in _COMMON_IDS if id in fitting]
        shown = [each for each in fitting.search(words).values() if words or each.category == self._category]
        counts = {_COMMON: len(common)} | Counter(each.category for each in fitting.values())
        tiles = [(ascii(each.id), each, _about(each)) for each in (shown if words or shown else common)]
        chosen = None if words else self._category
        self._tiles.show(piece("gallery.html", categories=counts, chosen=chosen, tiles=tiles))


def _about(template: AnyTemplate) -> str:
    if isinstance(template, SqlTemplate):
        return template.description or template.query
    return (Rule.kinds[template.kind].__doc__ or "").split("\n")[0].replace("`", "")
