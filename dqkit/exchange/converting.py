"""One check on its way to being rules. An option that its converter did not read makes it a skipped one."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.core.partitions import depends_on_time
from dqkit.exchange import drafts as d
from dqkit.exchange.drafts import Draft, Expression, Holds, joined, name_of
from dqkit.exchange.imported import Imported, Remark
from dqkit.exchange.spans import ZERO, Span, compared
from dqkit.rules.base import Rule, as_rule
from dqkit.rules.other_tables import from_a_file
from dqkit.thresholds import Fixed

_TEMPLATE = re.compile(r"\{\{|\{%|\$\{|'\$PARAMETER'")
OWN_METHOD = "dqkit learns the band by its own method, so it will not flag just the same runs."


class Check:
    """`where` and `labels` go to each rule that is added after they are set."""

    def __init__(self, others: Mapping[str, Any], has_schedule: bool) -> None:
        self.options: dict[str, Any] = {}
        self.read: set[str] = set()
        self.col = ""
        self.where: list[str | None] = []
        self.labels: Draft = {}
        self.rules: list[Rule] = []
        self.notes: list[str] = []
        self.has_users_table = False
        self._others, self._has_schedule = others, has_schedule

    def take(self, options: Any, ignored: Collection[str] = ()) -> None:
        """`ignored` are the options that have no bearing on the verdict."""
        if not isinstance(options or {}, Mapping):
            raise DefinitionError(f"{options!r:.80} is not a set of options.")
        self.options.update(options or {})
        self.read.update(ignored)

    def get(self, name: str, default: Any = None) -> Any:
        self.read.add(name)
        return default if (value := self.options.get(name)) is None else self.plain(value)

    def plain(self, value: Any) -> Any:
        if not self._has_schedule and _TEMPLATE.search(str(value)):
            raise DefinitionError(f"{value!r:.80} holds a template or variable, which is not run.")
        return value

    def __getitem__(self, name: str) -> Any:
        if (value := self.get(name)) is None:
            raise DefinitionError(f"It needs {name!r}.")
        return value

    def flag(self, name: str, default: bool = False) -> bool:
        return is_on(self.get(name, default))

    def names(self, name: str) -> list[str]:
        given = self.get(name, [])
        return [str(each) for each in (given if isinstance(given, list) else [given])]

    def other(self, table: str) -> Any:
        self.has_users_table = table in self._others
        return self._others.get(table, table)

    def add(
        self, draft: Draft | Holds, passing: Span | None = ZERO, quiet: Span | None = None, unit: str = ""
    ) -> None:
        """The check fails outside `passing`, and warns outside `quiet`."""
        if passing and quiet and (normal := quiet.text(unit)) and (critical := (~passing).text(unit)):
            return self.add_judged(draft, Fixed(normal=normal, critical=critical))
        if not (passing or quiet):
            raise DefinitionError("It has no threshold.")
        for span, labels in ((passing, {}), (quiet, {"severity": "weak"})):
            for threshold in span.thresholds(unit) if span else ():
                self.add_judged(draft, threshold, **labels)
        return None

    def add_judged(self, draft: Draft | Holds, expect: Any, **labels: Any) -> None:
        data = self.labels | (draft.draft if isinstance(draft, Holds) else draft) | labels
        kind = Rule.kinds[data["kind"]]
        if kind.sliceable:
            data["where"] = joined("and", [*self.where, data.get("where")]) or None
        if any(
            isinstance(each, Expression)
            for each in (data.get("col"), *data.get("cols", ()), *data.get("by", ()))
        ):
            raise DefinitionError(f"{kind.call_name()} takes a column here, not an expression.")
        if not self._has_schedule:
            for text in (data.get(field) or "" for field in ("where", "condition", "query")):
                if depends_on_time(text):
                    raise DefinitionError(f"dqkit would read the $ in {text!r:.80} as a time.")
        self.rules.append(as_rule(data | {"expect": None if expect == kind.usual_threshold else expect}))

    def rows(self, *conditions: str | None) -> str:
        """What follows FROM in a query on the rows that the check looks at."""
        where = joined("and", [*self.where, *conditions])
        return f"{d.TABLE} where {where}" if where else d.TABLE

    def aggregate(self, sql: str, *conditions: str | None) -> Draft:
        return {"kind": "sql", "query": f"select {sql} from {self.rows(*conditions)}"}

    def metric(self, kind: str, **fields: Any) -> Draft:
        if isinstance(self.col, Expression) and kind in d.AGGREGATES and not fields.get("by"):
            return self.aggregate(d.AGGREGATES[kind].format(self.col))
        return {"kind": kind, "col": self.col, **fields}

    def repeated_keys(self, columns: Sequence[str], *conditions: str, counted: str = "count(*)") -> Draft:
        """The number of keys that are on several rows, where `unique` counts the surplus rows."""
        keys = f"select count(*) as n from {self.rows(*conditions)} group by {d.names_of(columns)}"
        return {"kind": "sql", "query": f"select {counted} from ({keys}) as q where n > 1"}

    def add_unique_with_missing(self, columns: Sequence[str]) -> None:
        """To a tool that groups by the key, two rows that lack all of it are duplicates."""
        self.add({"kind": "unique", "cols": columns})
        lacking = " and ".join(f"{name_of(each)} is null" for each in columns)
        name = f"at most one row lacks {' and '.join(columns)}"
        self.add({"kind": "row_count", "where": lacking, "name": name}, compared("<=", 1))

    def add_all_found(self, values: Sequence[Any], listed: Holds) -> None:
        self.add(self.metric("distinct_count", where=listed.sql), compared("=", len(set(values) - {None})))

    def matching(self, test: Callable[[str, str], Holds], option: str) -> Holds:
        """Any of the option's patterns or, if `match_on` says so, all of them."""
        word = one_of({"any": "or", "all": "and"}, self.get("match_on", "any"), "choice")
        return d.all_of([test(self.col, each) for each in self[option]], word)

    def typed(self, *written: Any) -> str:
        self.notes.append("Types are compared by family, such as integer or text, and not by width.")
        return d.type_family(*written)

    def of_type(self, *written: Any) -> Draft:
        name = self.labels.get("name") or f"type of {self.col} is {d.type_family(*written)}"
        return {"kind": "schema", "columns": {self.col: self.typed(*written)}, "name": name}

    def over(self, partition: Sequence[str] = (), order: str = "") -> str:
        """A window on the rows that the check looks at: a rule's `where` does not narrow one."""
        where = joined("and", self.where)
        parts = ", ".join([*([f"case when {where} then 1 else 0 end"] if where else []), *partition])
        return f"over ({f'partition by {parts} ' * bool(parts)}{f'order by {order}' * bool(order)})"


class Converter:
    """Gathers what one file's checks become."""

    def __init__(self, tool: str, name: str, others: Mapping[str, Any]) -> None:
        self.imported, self.name, self._others = Imported(tool), name, others

    @contextmanager
    def check(self, table: str, label: str, col: str = "") -> Iterator[Check]:
        check, imported = Check(self._others, self.imported.tool == "DataWorks"), self.imported
        check.col, label = col, f"{label} on {col}" if col else label
        rules = imported.tables.setdefault(table, [])
        try:
            yield check
            if unread := [
                name for name in check.options.keys() - check.read if check.options[name] is not None
            ]:
                raise DefinitionError(f"Its option {min(unread)!r} has no counterpart.")
        except DefinitionError as error:
            self.skip(table, label, str(error))
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
            self.skip(table, label, f"It is not written as {imported.tool} expects ({error!r:.120}).")
        else:
            rules += check.rules if check.has_users_table else map(from_a_file, check.rules)
            imported.converted += 1
            imported.notes += [Remark(table, label, note) for note in dict.fromkeys(check.notes)]

    def skip(self, table: str, label: str, reason: str) -> None:
        self.imported.skipped.append(Remark(table, label, reason))


def one_of(choices: Mapping[Any, Any], name: Any, what: str = "check") -> Any:
    if name not in choices:
        raise DefinitionError(f"The {what} {name!r:.80} has no counterpart.")
    return choices[name]


def is_on(value: Any) -> bool:
    """The tools read YAML 1.1, in which `no` and `off` are false."""
    if (word := str(value).strip().lower()) in ("true", "yes", "on", "1"):
        return True
    if word not in ("false", "no", "off", "0", "none"):
        raise DefinitionError(f"{value!r:.80} is neither true nor false.")
    return False


def named(entry: Any) -> tuple[str, Any]:
    """A list's item that is a name, or a name with options under it."""
    if isinstance(entry, Mapping) and len(entry) == 1:
        return next(iter(entry.items()))
    return str(entry)[:200], None
