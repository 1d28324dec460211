"""How the nodes are spelled in SQL, where a dialect does not say otherwise.

Instants are handled as naive UTC timestamps, so that no session's time zone decides a verdict.
"""

import math
import struct
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from dqkit.core.errors import MeasureError
from dqkit.core.schema import Column, Type
from dqkit.expr import nodes as n
from dqkit.sources.sql.forms import COMMON, OPTIONAL
from dqkit.sources.sql.patterns import portable
from dqkit.sources.sql.values import as_instant

SPACES = " \xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


class Dialect:
    title: ClassVar[str]
    forms: ClassVar[Mapping[str, str]] = COMMON
    """Templates of operations, by name. One that is left out cannot be done exactly."""
    sample: ClassVar[str]
    """What follows a table to keep each row with the chance `{share}`, which is `{percent}` in a hundred."""
    single_floats: ClassVar[tuple[str, ...]] = ("float",)
    counts_distinct_in_scan: ClassVar[bool] = False
    """Whether distinct counts and quantiles are cheaper in the shared scan than apart from it."""
    by_position: ClassVar[bool] = False
    """Whether columns are renamed by position, for an engine that would confuse `sku` and `SKU`."""
    runs_conditions: ClassVar[bool] = False
    """Whether it reads conditions as users write them."""

    def __init__(self, text: Callable[[str], str], zone: ZoneInfo) -> None:
        self.text = text
        self.zone = zone

    def form(self, name: str, *parts: object) -> str:
        if not self.forms.get(name):
            raise self.cannot(OPTIONAL.get(name, name.replace("_", " ")).replace("`", ""))
        zone = self.text(self.zone.key) if "{zone}" in self.forms[name] else ""
        return self.forms[name].format(*parts, zone=zone)

    def cannot(self, what: str) -> MeasureError:
        return MeasureError(
            f"{self.title} cannot do {what} exactly as other sources do. Write this rule in its own SQL, "
            "with r.sql or r.sql_rows."
        )

    def table(self, relation: str, columns: Sequence[Column]) -> str:
        """What follows FROM, under the alias s."""
        places = f"({', '.join(f'p{column.position}' for column in columns)})"
        return f"{relation} AS s{places if self.by_position else ''}"

    def address(self, column: Column, quote: Callable[[str], str]) -> str:
        return f"p{column.position}" if self.by_position else f"s.{quote(column.name)}"

    def clean(self, stored: str, column: Column) -> str:
        """A column as a value: NaN is missing, text compares exactly, and instants are in UTC."""
        name = "clean_zoned" if column.zoned else f"clean_{column.type}"
        return self.form(name, stored) if name in self.forms else stored

    def keeps_nulls(self, column: Column) -> bool:
        """Whether `clean` may hide a time column from its index, yet makes no value of it missing."""
        return column.type in (Type.TEXT, Type.TIMESTAMP)

    def shows_stored(self, column: Column) -> bool:
        """Whether the driver can return the column as it is stored."""
        return column.type in (Type.FLOAT, Type.INTEGER)

    def constant(self, value: n.Constant) -> str:
        match value:
            case bool():
                return "TRUE" if value else "FALSE"
            case int():
                return f"({value})" if value < 0 else str(value)
            case float() if not math.isfinite(value):
                return self.form("nan") if value != value else f"({'-' * (value < 0)}{self.form('infinity')})"
            case float():
                return self.form("double_literal", f"{value:.17e}")
            case Decimal():
                return f"({value:f})"
            case str():
                return self.text(value)
            case datetime():
                naive = as_instant(value).replace(tzinfo=None) if value.tzinfo else value
                return self.form("timestamp_literal", naive.isoformat(" ", "microseconds"))
            case date():
                return self.form("date_literal", value.isoformat())

    def is_single(self, column: Column | None) -> bool:
        return column is not None and column.native.lower().startswith(self.single_floats)

    def fitted(self, value: n.Constant, column: Column | None) -> str:
        """A constant that is compared with this column."""
        if isinstance(value, float) and self.is_single(column):
            value = struct.unpack("f", struct.pack("f", value))[0] if abs(value) < 3.4e38 else value
        return self.constant(value)

    def one_of(self, value: str, constants: Sequence[str]) -> str:
        return f"({value} IN ({', '.join(constants)}))"

    def hint(self, stored: str, column: Column, sign: str, constants: Sequence[Any]) -> str | None:
        """A test of the stored column that an index can serve, and that the exact comparison implies."""
        if column.zoned and "instant_literal" in self.forms:
            times = [as_instant(each).replace(tzinfo=None).isoformat(" ") for each in constants]
            spelled = [self.form("instant_literal", each) for each in times]
        elif column.type is Type.DATE or (column.type is Type.TIMESTAMP and not column.zoned):
            spelled = [self.constant(each) for each in constants]
        elif column.type is Type.TEXT and all(_sorts_alike(each, sign) for each in constants):
            spelled = [self.text(each) for each in constants]
        else:
            return None
        return f"{stored} {sign} {spelled[0]}" if len(spelled) == 1 else f"{stored} IN ({', '.join(spelled)})"

    def matches(self, value: str, pattern: str) -> str:
        return self.form("matches", value, self.text(self.pattern(pattern)))

    def pattern(self, pattern: str) -> str:
        """An RE2 pattern in the engine's own syntax, anchored at both ends."""
        return rf"\A(?:{portable(pattern)})\z"

    def trimmed(self, value: str, left: bool, right: bool) -> str:
        """Without any of the spaces that DuckDB trims. Most engines' own TRIM knows only the plain one."""
        whole = self.pattern(f"[{SPACES}]+")  # with an anchor of two characters at each end
        for wanted, pattern in ((left, whole[:-2]), (right, whole[2:])):
            value = self.form("remove", value, self.text(pattern)) if wanted else value
        return value

    def local(self, instant: str) -> str:
        """A zoned value on the check's own clock."""
        return instant if self.zone.key in ("UTC", "Etc/UTC") else self.form("local", instant)

    def key(self, value: str, kind: Type) -> str:
        """What stands for a value where rows are sorted or joined by it."""
        return value

    def total(self, value: str, kind: Type, native: str) -> str:
        return self.form(f"sum_{kind}", value)

    def read_total(self, total: Any) -> Any:
        return total


def _sorts_alike(text: str, sign: str) -> bool:
    """Equal text is equal in every collation, and dates spelled in digits sort alike in all of them."""
    return text.isascii() if sign == "=" else text.replace("-", "").isdigit()
