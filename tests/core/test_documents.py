import os
from contextlib import suppress
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dqkit.core.documents import (
    check_version,
    dump_document,
    line_of,
    parse_document,
    read_document,
    write_atomically,
    write_document,
)
from dqkit.core.errors import DefinitionError

RULES = """\
# Checks for the shop

version: 1
rules:
  # Keys

  # The warehouse joins on this
  - kind: unique
    column: order_id
  # Guests have none
  - kind: not_null
    column: customer_id  # renamed in March
    expect: "< 1%"
  - {kind: in_set, column: tag, values: ["#1", a#b]}  # from the catalogue
  - kind: sql
    query: |  # slow
      select 1
      # not a comment
# The end
"""


def test_plain_values():
    text = "[2026-03-01, 06:00, NO, 007, 1_000, -2.5, 1e3, true, ~, '3', !!str 4, 9007199254740993.01]"
    assert parse_document(text) == [
        "2026-03-01", "06:00", "NO", "007", 1000, -2.5, 1000.0, True, None, "3", "4",
        Decimal("9007199254740993.01"),
    ]  # fmt: skip


def test_aliases_are_copies_and_can_be_merged():
    data = parse_document("a: &weak {severity: weak, by: [x]}\nb: {<<: *weak, by: y}\nc: *weak")
    assert data["b"] == {"severity": "weak", "by": "y"}
    assert data["c"] == data["a"] and data["c"]["by"] is not data["a"]["by"]


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 99}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: 'a' is already given on line 1"),
        ("a: 1\nb: !!python/object/apply:os.getcwd []", "line 2: .*tags are not read"),
        ("a: 1\nexpect: > 0", "line 2: .*quotes"),
        ("a: 1\nexpect: != 0", "line 2: .*quotes"),
        ("a:\n  - 1\n b: 2", "line 3: .*indentation"),
        ("a: &a [*a]", "line 1: .a names no anchor"),
        ("a: 1\n---\nb: 2", "line 2: A second document"),
        ("a: \0", "not valid YAML"),
        pytest.param("[" * 100_000, "40 levels", id="deep"),
        pytest.param(BOMB, "500,000 values", id="aliases"),
        pytest.param("#" * 5_000_001, "5,000,000 characters", id="large"),
    ],
)
def test_refusals_name_the_file_and_cause(text, cause):
    with pytest.raises(DefinitionError, match=f"rules.yaml.*{cause}"):
        parse_document(text, "rules.yaml")


def test_unreadable_files(tmp_path):
    with pytest.raises(DefinitionError, match="No such file"):
        read_document(tmp_path / "a.yaml")
    (tmp_path / "a.yaml").write_text("a: é", encoding="cp1252")
    with pytest.raises(DefinitionError, match="Save it as UTF-8"):
        read_document(tmp_path / "a.yaml")


def test_lines():
    assert line_of(RULES, "rules", 1, "expect") == 13
    assert line_of(RULES, "rules", 1, "absent") == 11
    assert line_of(RULES, "absent") == 1


def test_versions():
    assert check_version({"version": 1, "a": 2}, "f") == check_version({"a": 2}, "f") == {"a": 2}
    for data, cause in [({"version": 2}, "Upgrade"), ({"version": "x"}, "not a version"), (None, "empty")]:
        with pytest.raises(DefinitionError, match=cause):
            check_version(data, "f")


def test_dump_reads_well():
    rule = {
        "expect": "> 0",
        "values": ["NO", 1],
        "low": date(2026, 3, 1),
        "query": "select\n  1",
        "every": "1d",
    }
    assert dump_document({"rules": [rule]}) == (
        'rules:\n  - expect: "> 0"\n    values: ["NO", 1]\n    low: "2026-03-01"\n'
        "    query: |-\n      select\n        1\n    every: 1d\n"
    )


def test_comments_follow_their_rules(tmp_path):
    path = tmp_path / "rules.yaml"
    path.write_text(RULES)
    _, not_null, in_set, sql = read_document(path)["rules"]
    write_document(
        path, {"version": 1, "rules": [{"kind": "row_count"}, sql, not_null | {"expect": "< 2%"}, in_set]}
    )
    assert path.read_text() == """\
# Checks for the shop

version: 1
rules:
  - kind: row_count
  - kind: sql
    query: |  # slow
      select 1
      # not a comment
  # Keys

  # Guests have none
  - kind: not_null
    column: customer_id  # renamed in March
    expect: "< 2%"
  - kind: in_set  # from the catalogue
    column: tag
    values: ['#1', a#b]
# The end
"""  # fmt: skip


def test_a_file_that_says_the_same_is_left_alone(tmp_path):
    path = tmp_path / "rules.yaml"
    path.write_text(RULES)
    write_document(path, read_document(path))
    assert path.read_text() == RULES


def test_a_failed_write_loses_nothing(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "a", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(DefinitionError, match="No space"):
        write_atomically(tmp_path / "a", "new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_links_and_permissions_survive(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_atomically(tmp_path / "link", "new")
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


TEXT = st.text(max_size=5) | st.text("a1 \n#:-'\"|.e,[?", max_size=6)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab") | TEXT, inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(DATA, DATA)
def test_comments_never_change_the_data(tmp_path_factory, old, new):
    path = tmp_path_factory.getbasetemp() / "fuzzed.yaml"
    text = dump_document({"kept": old, "edited": old})
    assert parse_document(text) == {"kept": old, "edited": old}
    path.write_text("".join(f"# above\n\n{line} # beside\n" for line in text.split("\n")))
    write_document(path, {"edited": new, "kept": old})
    assert read_document(path) == {"edited": new, "kept": old}


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("a1 \n\t#:-'\"|>[]{},&*!?<%\\", max_size=14))
def test_only_definition_errors_escape(text):
    with suppress(DefinitionError):
        data = parse_document(text)
        assert parse_document(dump_document([data])) == [data]


def test_a_save_waits_out_a_reader_that_holds_the_file_as_on_windows(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "Access is denied")] * 2, os.replace

    def held(draft, target):
        if refusals:
            raise refusals.pop()
        replace(draft, target)

    monkeypatch.setattr(os, "replace", held)
    write_document(tmp_path / "a.yaml", {"a": 1})
    assert read_document(tmp_path / "a.yaml") == {"a": 1}
