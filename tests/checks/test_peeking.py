import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r

PEOPLE = pl.DataFrame(
    {"email": ["a@example.com", "b@example.com"], "ref": ["R1", "R2"], "x": [1, -77], "ssn": ["S-1", "S-2"]}
)
POSITIVE = r.between("x", 0, None)


def shown(rules, data=PEOPLE, **options):
    html = dq.check(data, rules).to_html(**options)
    return [value for value in ("b@example.com", "R2", "-77", "S-2") if f">{value}<" in html]


def test_a_page_holds_the_key_and_what_the_rule_reads():
    assert shown([POSITIVE]) == ["-77"]
    assert shown([POSITIVE, r.unique("ref")]) == ["R2", "-77"]
    assert shown([POSITIVE], PEOPLE.select(pl.col("ref").alias("order_id"), "x", "ssn")) == ["R2", "-77"]
    assert shown([r.between("x", 0, None, by="email", where="ref <> ''")]) == ["b@example.com", "R2", "-77"]
    assert shown([r.sql_rows("select * from ${tableName} where x < 0")]) == ["-77"]
    assert "S-2" not in dq.check(PEOPLE, [POSITIVE])._repr_html_()


def test_more_can_be_asked_for():
    assert shown([POSITIVE], peek="ssn") == ["-77", "S-2"]
    assert shown([POSITIVE], peek="all") == ["b@example.com", "R2", "-77", "S-2"]
    assert shown([POSITIVE], peek=False) == []
    with pytest.raises(dq.DefinitionError, match="Did you mean 'ssn'"):
        shown([POSITIVE], peek=["snn"])
