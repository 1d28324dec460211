"""A sieve may pass over a harmless text, but must never hold another."""

import polars as pl
import pytest
import re2
from hypothesis import given, settings
from hypothesis import strategies as st

import dqkit as dq
from dqkit import rules as r
from dqkit.core.errors import DefinitionError
from dqkit.engine.frames.fast import pattern_sieve, routing, scan_stats
from dqkit.engine.frames.fast.pattern_sieve import PatternSieve
from dqkit.engine.frames.fast.sieve import Sieve
from dqkit.expr.regex import check_pattern
from dqkit.rules.formats import FORMATS

texts = st.lists(st.text("a\0é", max_size=14), min_size=1, max_size=30)


@given(texts, texts)
def test_a_sieve_holds_only_known_texts(known, others):
    column = pl.Series([*others, *known, "a"]).slice(1)
    held = set(column.filter(Sieve(pl.Series([*known, "a"])).holds(column)))
    assert held <= {*known, "a"}
    assert held


atoms = st.sampled_from(
    ["a", "b", "A", ".", "[ab]", "[^a]", r"\d", r"\W", r"\pL", "é", "^", "$", "(?i)", "()"]
)
repeats = st.sampled_from(["*", "+", "?", "*?", "??", "{2}", "{0}", "{1,3}", "{2,}", "{0,40}"])
patterns = st.recursive(
    atoms,
    lambda inner: st.one_of(
        st.builds("{}{}".format, inner, inner),
        st.builds("{}|{}".format, inner, inner),
        st.builds("({}){}".format, inner, repeats),
        st.builds("{}{}".format, atoms, repeats),
        st.builds("(?{}:{})".format, st.sampled_from(["i", "-i", "s"]), inner),
    ),
    max_leaves=6,
)
subjects = st.text("abA1\né", max_size=4) | st.builds(
    str.__mul__, st.text("ab", max_size=2), st.integers(0, 40)
)


@pytest.fixture
def no_hurry(monkeypatch):
    monkeypatch.setattr(pattern_sieve, "_STEPS_OF_POLARS", 10**7)


def held_by(pattern, values):
    """Each value has a whole window, since a long one follows."""
    sieve = PatternSieve(pattern, pl.Series([*values, "abA1\n"]))
    return sieve.holds(pl.Series(["skipped", *values, "x" * 64]).slice(1))[:-1].tolist(), sieve._width


@settings(max_examples=400)
@given(patterns, st.lists(subjects, min_size=1, max_size=20))
def test_short_ascii_is_held_just_if_re2_matches_it(no_hurry, pattern, values):
    try:
        check_pattern(pattern)
    except DefinitionError:
        return
    held, width = held_by(pattern, values)
    assert held == [bool(re2.fullmatch(pattern, v)) and v.isascii() and len(v) < width for v in values]


@pytest.mark.parametrize("name", [name for name, each in FORMATS.items() if each.example.isascii()])
def test_each_format_holds_its_example(no_hurry, name):
    example = FORMATS[name].example
    assert held_by(FORMATS[name].pattern, [example, f"\n{example}"])[0] == [True, False]


@pytest.mark.parametrize("pattern", [r"a\bb", r"a\B-", "(?m)a$b", r"\Qa.\E"])
def test_what_it_does_not_know_matches_nothing(no_hurry, pattern):
    assert held_by(pattern, ["ab", "a-"])[0] == [False, False]


def test_a_pattern_that_takes_many_steps_is_left_to_polars():
    assert held_by("(?:(?:a*a)*a){30}", ["a" * 31] * 20)[0] == [False] * 20


@pytest.mark.parametrize(
    "values",
    [[2**63 - 1] * 5, [-(2**63)] * 3 + [None, 1], [2**63 - 1, 1, -(2**63)], [2**64 - 1] * 3, [None]],
)
def test_a_sum_of_integers_never_wraps(values):
    column = pl.Series("x", values, pl.UInt64 if 2**64 - 1 in values else pl.Int64)
    assert dq.check(column.to_frame(), [r.sum("x")]).results[0].value == sum(filter(None, values))


def test_missing_values_over_matching_text_are_counted(monkeypatch):
    monkeypatch.setattr(routing, "FEWEST_ROWS", 0)
    monkeypatch.setattr(scan_stats, "WORTH_ARROW", 0)
    row = pl.int_range(1_000)
    frame = pl.select(few=pl.repeat("ab", 1_000), many="a" * 25 + row.cast(pl.String))
    frame = frame.select(pl.when(row % 10 > 0).then(pl.all()))
    suite = [rule for col in frame.columns for rule in (r.not_null(col), r.matches(col, r"a+[b\d]+"))]
    assert [each.value for each in dq.check(frame, suite)] == [100, 0, 100, 0]
