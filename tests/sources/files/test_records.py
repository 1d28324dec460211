import json
import pickle
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dqkit as dq
from dqkit import rules as r
from dqkit.core.errors import MeasureError, SourceError
from dqkit.sources.files import records
from tests.sources.files.reading import read, write


@pytest.fixture(params=["small", "large"], autouse=True)
def size(request, monkeypatch):
    if request.param == "large":
        for name, value in {"LARGE": 0, "_FIRST_LINES": 1, "_BLOCK": 1}.items():
            monkeypatch.setattr(records, name, value)


def lines(tmp_path, *values):
    return write(tmp_path / "a.jsonl", "".join(f'{{"k": 1, "a": {each}}}\n' for each in values))


def test_digits_and_late_keys_are_kept(tmp_path):
    text = '{"a": 1.5, "s": ""}\n{}\n\n{"n": {"k": [1.10, "é", null]}, "a": 1}\n{"a": 9007199254740993.01}'
    assert read(write(tmp_path / "a.jsonl", text)) == {
        "a": [Decimal("1.5"), None, 1, Decimal("9007199254740993.01")],
        "s": ["", None, None, None],
        "n": [None, None, {"k": ["1.10", "é", None]}, None],
    }


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1.0", "2.0"], [1.0, 2.0]),
        (["1", "2.0"], [1.0, 2.0]),
        (["null", "2.0"], [None, 2.0]),
        (["1.5", "1e-999"], ["1.5", "1e-999"]),
        (["1.5", "NaN", "0.30000000000000004"], [1.5, None, 0.30000000000000004]),
        (['"x"', '"NULL"', '"[1]"'], ["x", "NULL", "[1]"]),
        (["[]", "[1, null]", "null"], [[], [1, None], None]),
        (['{"zip": "10115", "on": "2026-03-25"}', "null"], [{"zip": "10115", "on": date(2026, 3, 25)}, None]),
        (['[{"n": 1}]', '[{"n": 2.5, "ok": true}]'], [[{"n": 1.0, "ok": None}], [{"n": 2.5, "ok": True}]]),
        (["[9007199254740993.01]", "[]"], [[Decimal("9007199254740993.01")], []]),
        (["1", '{"b": 1.10}', "[1]"], ["1", '{"b":1.10}', "[1]"]),
    ],
)
def test_values(tmp_path, values, expected):
    assert repr(read(lines(tmp_path, *values))["a"]) == repr(expected)


def test_an_empty_list_has_no_length(tmp_path):
    assert dq.check(lines(tmp_path, "[]", '["x"]'), [r.satisfies("len(a) > 0")])[0].value == 1


def test_shapes(tmp_path):
    assert read(write(tmp_path / "a.json", '{"n": 2, "data": [{"a": 1}, {"a": 2}]}')) == {"a": [1, 2]}
    assert read(write(tmp_path / "a.jsonl", '{"id": 1, "items": [{}]}')) == {"id": [1], "items": [["{}"]]}
    for content, cause in [
        ('{"a": {"0": 1}}', "not clear"),
        ("[1, 2]", "not a record"),
        ('{"a": 1}\n{"a": 2}\n{"a": \n', "line 3 is not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
    ]:
        with pytest.raises(SourceError, match=cause):
            read(write(tmp_path / "a.json", content))


def test_a_deep_value_is_text_and_a_deeper_one_a_clear_error(tmp_path):
    deep = dq.check(lines(tmp_path, "[]", "[" * 99 + "]" * 99), [r.not_null("a")])[0]
    deeper = dq.check(lines(tmp_path, "[]", "[" * 600 + "]" * 600), [r.not_null("a")])[0]
    assert deep.status == "passed"
    assert deeper.status == "passed" or "nested too deeply" in deeper.message  # Python 3.12 goes deeper.


def test_keys_that_never_repeat_cost_nothing_until_all_are_asked_for(tmp_path):
    path = write(
        tmp_path / "a.jsonl", "".join(f'{{"a":1,"k{n}":1,"m":{{"k{n}":1}}}}\n' for n in range(4_000))
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "_BLOCK", 1 << 20)
        report = dq.check(path, [r.not_null("a"), r.matches("m", r'\{"k\d+":1\}')])
        assert [(each.value, each.rows) for each in report] == [(0, 4_000)] * 2
        assert pickle.loads(pickle.dumps(report)).ok
        assert "Blocked" in dq.check(path, [r.between("a", 2, 3)]).to_html()
        with pytest.raises(MeasureError, match=r"4,00\d different keys in 4,000 records"):
            report.split()


VALUES = st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.none()


@settings(max_examples=25)
@given(values=st.lists(VALUES, min_size=2, max_size=4))
def test_numbers_come_back_as_written(tmp_path_factory, values):
    found = read(lines(tmp_path_factory.getbasetemp(), *map(json.dumps, values)))["a"]
    assert [each is not None and Decimal(str(each)) for each in found] == [
        each is not None and Decimal(str(each)) for each in values
    ]
