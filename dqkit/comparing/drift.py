"""`dq.drift`: every column's distribution against a reference table's."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from dqkit.checks.exports import as_json, as_page
from dqkit.checks.presenting import printable
from dqkit.comparing.distributions import Distribution, distributions
from dqkit.comparing.sides import Names, names, opened
from dqkit.core.documents import PathLike
from dqkit.core.errors import DefinitionError, as_wrong_call, suggest_names
from dqkit.core.numbers import plural
from dqkit.core.periods import Moment, moment, zone
from dqkit.engine.scoped_table import ScopedTable
from dqkit.expr.matching import shared_columns
from dqkit.render.columns import aligned
from dqkit.rules.base import listed
from dqkit.thresholds.stability import LEAST_EFFECT

if TYPE_CHECKING:
    from dqkit.render.figures import Figure

_MOST_PLOTTED, _MOST_STEADY = 6, 10


def drift(
    current: Any,
    reference: Any,
    *,
    columns: Names = None,
    ignore: Names = None,
    least_effect: float = LEAST_EFFECT,
    scope: str | None = None,
    at: Moment | None = None,
    timezone: str | None = None,
) -> "Drift":
    """Rank the columns of a frame, file or SQL table by how far each has moved from a reference table.

    A column has drifted if its population stability index is `least_effect` or more, and chance does not
    explain it. `scope` picks the current rows; all of the reference is used.
    """
    with opened(current, reference, None, at, timezone) as (whole, then), as_wrong_call():
        now = ScopedTable(whole.source, moment(at, zone(timezone)), scope)
        shared = shared_columns(then.schema, now.schema, names(columns), names(ignore))
        if not shared.values:
            raise DefinitionError("The tables have no column in common.")
        found, *rows = distributions(now, then, shared.values)
    drifted = [
        each for each in found if each.is_retyped or (each.is_significant and each.psi >= least_effect)
    ]
    ranked = sorted(found, key=lambda each: (each not in drifted, -each.psi))
    only = [[column.name for column in side] for side in (shared.only_new, shared.only_old)]
    labels = [
        f"{side.source.label} ({plural(count, 'row')})" for side, count in zip((now, then), rows, strict=True)
    ]
    return Drift(labels[0], labels[1], ranked, [each.column for each in ranked[: len(drifted)]], *only)


@dataclass(repr=False)
class Drift:
    """`drifted` names the columns that have moved, the furthest first."""

    current: str
    reference: str
    distributions: list[Distribution]
    drifted: list[str]
    only_current: list[str]
    only_reference: list[str]

    @property
    def ok(self) -> bool:
        return not self.drifted

    def __bool__(self) -> bool:
        return self.ok

    @property
    def headline(self) -> str:
        total = plural(len(self.distributions), "column")
        return f"Drift in {len(self.drifted):,} of {total}" if self.drifted else f"No drift in {total}"

    @property
    def about(self) -> list[str]:
        sides = {"the current table": self.only_current, "the reference": self.only_reference}
        apart = [f"only in {side}: {listed(tuple(columns))}" for side, columns in sides.items() if columns]
        return [f"{self.current} against {self.reference}", *apart]

    def to_polars(self) -> pl.DataFrame:
        """One row for each column, in order of rank."""
        rows = [
            {"column": each.column, "type": each.type, "drifted": each.column in self.drifted}
            | {"psi": each.psi, "p_value": each.p_value, "change": each.change}
            | {"reference_missing": each.missing[0], "current_missing": each.missing[1]}
            | {"new_values": each.new_values}
            for each in self.distributions
        ]
        return pl.DataFrame(rows, schema_overrides={"new_values": pl.List(pl.String)})

    def to_pandas(self) -> Any:
        return self.to_polars().to_pandas()

    def to_dict(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "distributions"}
        return {"version": 1} | fields | {"columns": self.to_polars().to_dicts()}

    def to_json(self) -> str:
        return as_json(self.to_dict())

    def plot(self, *columns: str) -> "Figure":
        """Both tables' distributions, overlaid. By default, of the first six columns that have drifted."""
        from dqkit.comparing.drift_figure import overlaid

        known = {each.column: each for each in self.distributions}
        for name in columns:
            if name not in known:
                raise DefinitionError(f"{name!r} was not compared. {suggest_names(name, known)}")
        return overlaid([known[name] for name in columns or (self.drifted or list(known))[:_MOST_PLOTTED]])

    def to_html(self, path: PathLike | None = None) -> str | None:
        """One page that works offline, written to `path` or else returned."""
        from dqkit.render import figures

        plotted = [figures.to_html(self.plot(), with_script=True)] if self.drifted else []
        return as_page(path, self.headline, self._fragment(len(self.distributions)), *plotted)

    def __repr__(self) -> str:
        shown = self.distributions[: len(self.drifted)]
        cells = [(printable(each.column), f"PSI {each.psi:.2f}", printable(each.change)) for each in shown]
        return "\n  ".join([self.headline, printable(" · ".join(self.about)), *aligned(cells, right=(1,))])

    def _repr_html_(self) -> str:
        return self._fragment(len(self.drifted) + _MOST_STEADY)

    def _fragment(self, most: int) -> str:
        from dqkit.render.html import fragment

        return fragment("drift.html", drift=self, most=most)
