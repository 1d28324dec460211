import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.core.documents import parse_document
from dqkit.exchange.importing import import_text
from tests.exchange.shop import verdict_of

RULES = [
    r.row_count(expect="between 1 and 100"),
    r.unique("id", "ref"),
    r.unique(),
    r.satisfies("amount >= paid", severity="weak"),
    r.sql("select count(*) from ${tableName}", expect="> 0"),
    r.row_count(expect=dq.Dynamic()),
    r.schema({"id": "integer", "amount": "float", "status": "text", "code": "text", "secret": "absent"}),
    r.unique("id", name="the key", description="Orders are counted by it."),
    r.between("amount", 0, 100, where="status = 'paid'"),
    r.mean("amount", by="status", expect="< 50"),
    r.not_null("ref", expect="< 0.5%", retain=True),
    r.in_set("status", ["new", "no"]),
    r.matches("code", r"[A-Z]+-\d|x"),
    r.references("customer", "customers.parquet", "id"),
]
CONTRACT = """
apiVersion: v3.1.0
kind: DataContract
schema:
  - name: Orders
    physicalName: orders
    properties:
      - {name: id, logicalType: integer, primaryKey: true,
         logicalTypeOptions: {exclusiveMinimum: 0, format: i64}}
      - name: customer
        relationships: [{to: customers.id}]
        quality:
          - {metric: missingValues, arguments: {missingValues: [null, 0]}, mustBeLessThan: 5, unit: percent}
          - {type: sql, query: "select max({property}) from {object}", mustNotBe: 9, severity: warning}
          - {type: text, description: Is a real person.}
    quality:
      - {rule: rowCount, mustBeBetween: [1, 5]}
      - {type: custom, engine: soda, implementation: x}
"""


def test_a_contract_is_read():
    imported = import_text(CONTRACT)
    assert imported.tables["orders"] == [
        r.schema({"id": "integer", "customer": "any"}),
        r.unique("id"),
        r.not_null("id"),
        r.satisfies("id > 0"),
        r.references("customer", "customers", "id"),
        r.satisfies("(customer is not null) and (not (customer in (0)))", expect="< 5%"),
        r.sql("select max(customer) from ${tableName}", expect="!= 9", severity="weak"),
        r.row_count(expect="between 1 and 5"),
    ]
    assert [each.reason for each in imported.skipped] == [
        "It is only a description.",
        "It is for another engine.",
    ]


def test_an_export_comes_back_whole(tmp_path):
    dq.export_odcs({"orders": RULES}, tmp_path / "shop.odcs.yaml")
    imported = dq.import_rules(tmp_path / "shop.odcs.yaml")
    columns, *rest = imported.tables["orders"]
    assert columns.kind == "schema" and not imported.skipped
    assert sorted(map(repr, rest)) == sorted(map(repr, RULES))


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [
        (r.between("amount", 0, 100, where="status = 'paid'"), "pass"),
        (r.between("amount", 0, 100), "fail"),
        (r.matches("code", "[A-Z]+-[0-9]+", expect="= 3"), "pass"),
        (r.sum("amount", expect="between 226.5 and 226.5"), "pass"),
        (r.not_null("ref", expect="< 20%", severity="weak"), "warn"),
    ],
)
def test_the_standards_own_words_judge_as_the_rule_does(rule, verdict):
    contract = dq.export_odcs({"orders": [rule]})
    assert "engine" not in contract
    assert verdict_of(contract.replace("property: dqkit", "property: other")) == verdict


def test_an_edit_to_an_exported_entry_counts():
    contract = dq.export_odcs({"orders": [r.between("amount", 0, 100)]})
    assert parse_document(contract)["schema"][0]["quality"][0]["mustBe"] == 0
    assert [verdict_of(contract), verdict_of(contract.replace("mustBe: 0", "mustBe: 1"))] == ["fail", "pass"]


def test_a_relationship_may_have_several_columns():
    link = "    relationships: [{from: [orders.id, orders.customer], to: [lines.a, lines.b]}]\n"
    rules = import_text(CONTRACT + link).tables["orders"]
    assert r.references(["id", "customer"], "lines", ["a", "b"]) in rules
