"""A read-only session with a database: what all kinds share, and what each must provide."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from dqkit.core.durations import format_duration
from dqkit.core.errors import DqError, MeasureError, SourceError
from dqkit.core.schema import Column, Type
from dqkit.core.secrets import scrub
from dqkit.sources.sql.custom_sql import outside_reference, reads_outside
from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.interrupts import interruptible
from dqkit.sources.sql.values import Row

REFUSED = "dqkit_refused"
"""In the error that a translated condition raises on purpose, where DuckDB would raise one."""

Flags = Sequence[tuple[str, str]]
Partition = Sequence[tuple[Column, str]]


@dataclass(frozen=True)
class TableEntry:
    """`name` is what dq.table takes."""

    name: str
    is_view: bool = False
    comment: str | None = None


class SqlDatabase(ABC):
    """It connects when first read, holds one snapshot until it is closed, and can then be read again."""

    dialect: type[Dialect]
    """What writes its SQL. Connecting may change it, once the server has said what it is."""
    grammar: ClassVar[str]
    """sqlglot's name for its syntax."""
    quote_mark: ClassVar[str] = '"'
    types: ClassVar[Mapping[str, Type]]
    """By a pattern of the native name. The first that matches counts."""
    zoned_type = ""
    names_zones: ClassVar[bool] = True
    """Whether the driver says in which zone it gives an instant."""
    ways_out: ClassVar[str] = ""
    """A pattern of its own ways to a file or host, in a query's spaced tokens, with texts cut to a letter."""
    folds_to_capitals: ClassVar[bool] = False
    """Whether it stores in capitals a name that was written without quotes."""

    aborted_users_work = False
    """Whether a failed statement has undone the transaction that the user had open."""

    def __init__(self, given: Any, timeout: float | None) -> None:
        """`given` is a URL with its secrets unexpanded, a file's Path, or something live of the user's."""
        self._given = given
        self.address = str(given) if isinstance(given, str | Path) else ""
        self.identity = self.address or id(given)
        """Equal for two databases that can join each other's tables."""
        self.timeout = timeout
        self._undo: ExitStack | None = None

    @property
    def title(self) -> str:
        return self.dialect.title

    def _connect(self, undo: ExitStack) -> None:
        """Start reading, and push onto `undo` all that puts things back as they were."""
        self._connection = self._dial(undo) if self.address else self._given

    @abstractmethod
    def _dial(self, undo: ExitStack) -> Any:
        """What a user might have given, made from the `address`."""

    @abstractmethod
    def _rows(self, sql: str) -> Sequence[Row]: ...

    @abstractmethod
    def _frames(self, sql: str, columns: Sequence[Column]) -> Generator[pl.DataFrame, None, None]: ...

    @abstractmethod
    def _cancel(self) -> None:
        """Stop the running statement on the server. Another thread may call it."""

    @abstractmethod
    def _set(self, name: str, value: str, undo: ExitStack) -> None: ...

    @abstractmethod
    def columns(self, relation: str, name: Sequence[str] = ()) -> list[Column]:
        """Of what can follow FROM. If that is a table, `name` is its name's parts, to find comments by."""

    @abstractmethod
    def tables(self) -> list[TableEntry]: ...

    def size_in_bytes(self, name: Sequence[str], partition: Partition) -> int | None:
        """None if the database does not keep the size of that table or partition."""
        return None

    def _recover(self, error: Exception) -> bool:
        """Make the session usable after a failed statement, or say that it is lost."""
        return True

    def _explain(self, error: Exception) -> str:
        return str(error).strip().split("\n")[0]

    def keep_time(self, zone: str) -> None:  # noqa: B027
        """For a database that runs conditions as written: read their times in this zone until closed."""

    def streamed_rows(self, sql: str) -> int:
        """The planner's guess at a query's rows, or 0 if it has none or the first would be slow to come."""
        return 0

    def require_no_files(self, query: str) -> None:
        """Refuse a rule's query that would read past the database's tables, into files or other hosts."""
        if found := outside_reference(query, self.grammar, self.ways_out):
            raise reads_outside(found)

    def can_join(self, other: "SqlDatabase") -> bool:
        return self.identity == other.identity

    def open(self) -> None:
        if self._undo is None:
            self._undo = ExitStack()
            try:
                with interruptible():
                    self._connect(self._undo)
            except BaseException as error:
                self.close()
                if isinstance(error, SourceError) or not isinstance(error, Exception):
                    raise
                raise SourceError(f"Cannot connect to {self.title}: {self._safe(error)}") from None

    def close(self) -> None:
        undo, self._undo = self._undo, None
        if undo is not None:
            with suppress(Exception):  # a lost connection has nothing left to put back
                undo.close()

    def rows(self, sql: str) -> Sequence[Row]:
        with self.running():
            return self._rows(sql)

    def rows_together(self, statements: Sequence[str]) -> list[Sequence[Row]]:
        """The rows of long statements, which a database may run side by side on the same snapshot."""
        return list(map(self.rows, statements))

    def cancel_until(self, work: Future[Any]) -> None:
        """Stop what another thread is running here, even if its statement has not yet begun."""
        while not work.done():
            with suppress(Exception):
                self._cancel()
            wait([work], timeout=0.05)

    def frames(self, sql: str, columns: Sequence[Column]) -> Iterator[pl.DataFrame]:
        """One or more batches of a query whose result has these columns, named v0, v1…"""
        with closing(self._frames(sql, columns)) as batches:
            while True:
                with self.running():
                    frame = next(batches, None)
                if frame is None:
                    return
                yield frame

    @contextmanager
    def flagged(self, flags: Flags) -> Iterator[None]:
        """Settings that hold inside the block alone."""
        undo = ExitStack()
        try:
            for name, value in flags:
                with self.running():
                    self._set(name, value, undo)
            yield
        finally:
            with suppress(Exception):
                undo.close()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around a call to the driver: the time limit, cancelling on an interrupt, and dqkit's own errors."""
        self.open()
        late = threading.Event()

        def give_up() -> None:
            late.set()
            with suppress(Exception):
                self._cancel()

        timer = threading.Timer(self.timeout, give_up) if self.timeout else None
        try:
            if timer:
                timer.daemon = True
                timer.start()
            with interruptible():
                yield
        except DqError:
            raise
        except Exception as error:
            raise self._failure(error, late.is_set()) from None
        except KeyboardInterrupt:
            give_up()
            self.close()
            raise
        finally:
            if timer:
                timer.cancel()

    def quote(self, *parts: str) -> str:
        mark = self.quote_mark
        return ".".join(mark + part.replace(mark, mark * 2) + mark for part in parts)

    def text(self, value: str) -> str:
        return "'" + value.replace("'", "''") + "'"

    def column(self, name: str, position: int, native: str, comment: str | None = None) -> Column:
        kinds = (kind for pattern, kind in self.types.items() if re.fullmatch(pattern, native, re.I | re.S))
        zoned = bool(self.zoned_type and re.fullmatch(self.zoned_type, native, re.I))
        return Column(name, position, next(kinds, Type.OTHER), native, zoned, comment or None)

    def _failure(self, error: Exception, late: bool) -> DqError:
        if late:
            self.close()
            return SourceError(
                f"{self.title} took longer than the time limit of {format_duration(self.timeout or 0)}, "
                "so the query was cancelled. Check a smaller scope, or give dq.table a longer timeout=."
            )
        usable = False
        with suppress(Exception):
            usable = self._recover(error)
        if not usable:
            self.close()
            return SourceError(f"The connection to {self.title} was lost: {self._safe(error)}")
        if REFUSED in str(error):
            return MeasureError(
                "The condition divides by zero, or casts a value that does not fit. Use nullif or try_cast."
            )
        if _QUOTES_DATA.search(message := self._safe(error)):
            return MeasureError(f"{self.title} met a value that it cannot work with", quoted=message)
        return MeasureError(f"{self.title} says: {message}")

    def _safe(self, error: Exception) -> str:
        return scrub(self._explain(error)[:500] or type(error).__name__, [self.address])


_QUOTES_DATA = re.compile(
    r"conver|invalid.input|out.of.range|overflow|incorrect .* value|cannot be cast", re.I
)


def dotted(*parts: str | None) -> str:
    """A table's name as people write it, which `name_parts` reads back."""
    plain = re.compile(r'[^."`]+')
    return ".".join(p if plain.fullmatch(p) else '"' + p.replace('"', '""') + '"' for p in parts if p)
