"""JSON's lists and objects as polars lists and structs, with every value inside typed without loss."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from dqkit.sources.files.inference import InferredType
from dqkit.sources.files.parts import Rows, Spool, stacked
from dqkit.sources.files.records import DECODER, NESTED, Number, as_json

_DEEPEST = 32
_FEW_CELLS = 100_000
_SPARSEST = 50
Chooser = Callable[[pl.LazyFrame], InferredType]


@dataclass
class _Shape:
    """What all the values at one place in the documents are. `count` leaves out nulls."""

    kinds: set[type] = field(default_factory=set)
    count: int = 0
    fields: dict[str, "_Shape"] = field(default_factory=dict)
    items: "_Shape | None" = None

    def add(self, value: Any, depth: int = 0) -> None:
        if value is None:
            return
        self.kinds.add(type(value) if depth < _DEEPEST else str)
        self.count += 1
        if isinstance(value, dict) and depth < _DEEPEST:
            for name, each in value.items():
                shape = self.fields.get(name) or self.fields.setdefault(name, _Shape())
                shape.add(each, depth + 1)
        elif isinstance(value, list) and depth < _DEEPEST:
            self.items = self.items or _Shape()
            for each in value:
                self.items.add(each, depth + 1)

    def dtype(self) -> pl.DataType:
        """With text for every plain value, and for a mixture. So is a map, whose keys hardly repeat."""
        if self.kinds == {list} and self.items:
            return pl.List(self.items.dtype())
        filled = sum(each.count for each in self.fields.values())
        is_map = self.count * len(self.fields) > max(_FEW_CELLS, _SPARSEST * filled)
        if self.kinds == {dict} and self.fields and not is_map:
            return pl.Struct({name: each.dtype() for name, each in self.fields.items()})
        return pl.String()


def structured(text: Rows, choose: Chooser, spool: Spool) -> Rows:
    """One column of cells, of which some are nested. Unless all are alike, they stay JSON text."""
    shape, key = _Shape(), text.collect_schema().names()[0]
    for batch in text.lazy().collect_batches():
        for cell in batch.to_series():
            shape.add(_decoded(cell))
    dtype = shape.dtype()
    if dtype == pl.String:
        return text.select(pl.first().str.strip_prefix(NESTED))
    spelled, frames = _speller(dtype), []
    for batch in text.lazy().collect_batches():
        cells = pl.Series(key, [json.dumps(spelled(_decoded(cell))) for cell in batch.to_series()])
        frames.append(spool.keep(cells.str.json_decode(dtype).to_frame()))
    rows = stacked(frames)
    return rows.select(_converter(rows.lazy(), shape, dtype, choose)(pl.col(key)).alias(key))


def _decoded(cell: str | None) -> Any:
    return DECODER.decode(cell[1:]) if cell and cell[0] == NESTED else cell


def _speller(dtype: Any) -> Callable[[Any], Any]:
    """From a value to the same with text wherever `dtype` has it."""
    if isinstance(dtype, pl.List):
        item = _speller(dtype.inner)
        return lambda value: value and list(map(item, value))
    if isinstance(dtype, pl.Struct):
        fields = {each.name: _speller(each.dtype) for each in dtype.fields}
        return lambda value: value and {name: fields[name](each) for name, each in value.items()}
    return lambda value: value if value is None or isinstance(value, str) else as_json(value)


def _converter(
    rows: pl.LazyFrame, shape: _Shape, dtype: Any, choose: Chooser
) -> Callable[[pl.Expr], pl.Expr]:
    if isinstance(dtype, pl.List) and shape.items:
        item = _converter(rows.select(pl.first().explode()), shape.items, dtype.inner, choose)
        return lambda value: value.list.eval(item(pl.element()))
    if isinstance(dtype, pl.Struct):
        fields = [
            (name, _converter(rows.select(pl.first().struct[at]), inner, dtype.fields[at].dtype, choose))
            for at, (name, inner) in enumerate(shape.fields.items())
        ]
        return lambda value: pl.when(value.is_not_null()).then(
            pl.struct(convert(value.struct[at]).alias(name) for at, (name, convert) in enumerate(fields))
        )
    choice = choose(rows.select(pl.first().alias("text")))
    # JSON tells "10115" from 10115, but has no dates of its own.
    typed = choice.parser and (shape.kinds <= {int, Number, bool} or choice.parser.dtype.is_temporal())
    return choice.convert if typed and not choice.strays else lambda value: value
