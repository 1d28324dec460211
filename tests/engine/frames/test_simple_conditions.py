"""Whatever polars answers of a condition, DuckDB answers alike, row for row."""

import random
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.engine.frames import conditions, simple_conditions
from dqkit.expr.conditions import bind
from dqkit.sources.base import for_duckdb
from dqkit.sources.frames import PolarsFrame

INF, NAN = float("inf"), float("nan")
WORDS = ["", " ", "a", "A", "a ", "é", "z", "it's", "😀", "\uffff", "1", "2026-03-01", "a\\b"]
FLOATS = [0.0, -0.0, 0.1, 0.2, 0.3, 0.1 + 0.2, -1.5, 3.0, 2.0**53, 1e308, 5e-324, INF, -INF, NAN]
TIMES = [
    datetime(2026, 3, 1),
    datetime(2026, 3, 1, 0, 0, 0, 1),
    datetime(2026, 3, 1, 12),
    datetime(1969, 1, 1),
]
CELLS = {
    "i": (range(-3, 4), pl.Int64),
    "big": ([0, 3, 2**53, 2**53 + 1, 2**63 - 1, -(2**63)], pl.Int64),
    "mid": ([0, 3, -40_000, 46_341], pl.Int32),
    "tiny": ([0, 3, -11, 12], pl.Int8),
    "edge": ([-128, 127, 1], pl.Int8),
    "u": ([0, 3, 255], pl.UInt8),
    "f": (FLOATS, pl.Float64),
    "g": (FLOATS, pl.Float64),
    "narrow": ([0.1, 3.0], pl.Float32),
    "s": (WORDS, pl.String),
    "coded": (WORDS, pl.Categorical),
    "b": ([True, False], pl.Boolean),
    "d": ([date(2026, 3, 1), date(2026, 2, 28), date(1, 1, 1)], pl.Date),
    "t": (TIMES, pl.Datetime("us")),
    "t2": (TIMES, pl.Datetime("us")),
    "ns": (TIMES, pl.Datetime("ns")),
    "z": ([each.replace(tzinfo=UTC) for each in TIMES], pl.Datetime("us", "UTC")),
}
NUMBERS = "0 1 3 -3 100 1000 0.1 0.3 -0.0 -1.5 3.0 999999999999999 0.30000000000000004 9007199254740993 1e1"
FAMILIES = [
    (["i", "i", "big", "mid", "tiny", "edge", "u", "f", "f", "g", "g", "narrow"], NUMBERS.split()),
    (["s", "coded"], ["'" + word.replace("'", "''") + "'" for word in WORDS]),
    (
        ["d", "t", "t2", "ns", "z"],
        ["'2026-03-01'", "'2026-03-01 12:00:00'", "DATE '2026-03-01'", "'2026-02-30'"],
    ),
    (["b"], ["true", "false", "NULL"]),
]


def operand(draw, family, depth, constant=0.4):
    columns, constants = draw.choice(FAMILIES) if draw.random() < 0.03 else family
    if depth and family is FAMILIES[0] and draw.random() < 0.5:
        form = draw.choice(["{} + {}", "{} - {}", "{} * {}", "({}-{})", "{} * {}", "-{}", "abs({})", "+{}"])
        return form.format(operand(draw, family, depth - 1, 0.1), operand(draw, family, depth - 1))
    return draw.choice(constants if draw.random() < constant else columns)


def condition(draw, depth=2):
    if depth and draw.random() < 0.35:
        forms = ["{} and {}", "{} or {}", "not {}", "({})", "not ({})", "{} = b", "{} is null", "b = {}"]
        return draw.choice(forms).format(condition(draw, depth - 1), condition(draw, depth - 1))
    family = draw.choices(FAMILIES, [6, 2, 2, 1])[0]
    forms = [f"{{}} {sign} {{}}" for sign in ("=", "==", "<>", "!=", "<", "<=", ">", ">=")]
    forms += ["{}<{}", "{}!={}", "{} is null", "{} is not null", "{} between {} and {}"]
    forms += ["{} not between {} and {}", "{} not in ({}, {})", "{} in ({}, {}, {}, {}, {})"]
    form = draw.choice(forms)
    rest = (operand(draw, family, 0, 0.8) if "(" in form else operand(draw, family, 1) for _ in range(5))
    return form.format(operand(draw, family, 2, 0.1), *rest)


@pytest.fixture(scope="module")
def source():
    draw = random.Random(0)
    columns = [
        pl.Series(name, draw.choices([*cells, None], k=600), kind) for name, (cells, kind) in CELLS.items()
    ]
    return PolarsFrame(pl.DataFrame(columns))


def by_polars(source, text):
    bound = bind(text, source.schema)
    return bound, simple_conditions.answers([bound], source.scan([])).get(bound)


def compare_at_random(source, seed, count):
    draw, rows, compared = random.Random(seed), source.scan([]).collect(), 0
    rows = rows.select(for_duckdb(pl.col(name), dtype, 0) for name, dtype in rows.schema.items())
    for text in (condition(draw) for _ in range(count)):
        try:
            bound, fast = by_polars(source, text)
        except dq.DefinitionError:
            continue
        if fast is not None:
            (reference,) = conditions.evaluate([bound], [rows], ZoneInfo("Europe/Oslo"))
            assert fast.to_list() == reference.to_list(), text
            compared += 1
    return compared


def test_random_conditions(source):
    assert compare_at_random(source, seed=1, count=400) > 100


@pytest.mark.slow
def test_many_more_random_conditions(source):
    assert compare_at_random(source, seed=2, count=3_000) > 750


@pytest.mark.parametrize(
    "text",
    [
        "f * i - 0.5 < g",
        "mid + i > tiny",
        "s <> 'a' or not b",
        "coded in ('a', 'b', 'c', 'd', 'e')",
        "d >= '2026-03-01' and t <= t2",
        "abs(i) between 0.5 and 2 and z is not null",
    ],
)
def test_everyday_conditions_are_taken(source, text):
    assert by_polars(source, text)[1] is not None


@pytest.mark.parametrize(
    "text",
    ["big + 1 > 0", "mid * mid > 0", "-edge > 0", "u - 1 > 0", "f / 10 = 0.3", "i * 0.1 = 0.3", "s > 1", "i"],
)
def test_doubtful_conditions_are_left(source, text):
    assert by_polars(source, text)[1] is None


def test_an_overflow_is_an_error_and_spares_the_other_rules():
    frame = pl.DataFrame({"x": [2**62, -1, None]})
    wrapped, plain = dq.check(frame, [r.satisfies("x * x > 1"), r.satisfies("x + 1 > 0")]).results
    assert (wrapped.value, plain.value) == (None, 1)
    assert "Overflow" in wrapped.message
