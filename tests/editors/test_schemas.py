"""The JSON Schemas pass the YAML that dqkit writes and the docs show, and refuse what dqkit refuses."""

import json
import re

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

import dqkit as dq
from dqkit import rules as r
from dqkit.cli import main
from dqkit.rules.files import parse_rules
from tests.generate import ROOT
from tests.generate.definitions import examples, rule_kinds
from tests.test_docs import PAGES

SCHEMAS = {
    name: json.loads((ROOT / f"dqkit/schemas/{name}.schema.json").read_text())
    for name in ("rules", "monitor")
}


def complaints(schema, text):
    data = YAML(typ="safe", pure=True).load(text)
    return [error.message for error in Draft7Validator(SCHEMAS[schema]).iter_errors(data)]


def every_sort_of_rule():
    return [
        *(eval(example, {"dq": dq, "r": r}) for kind in rule_kinds() for example in examples(kind)),
        *dq.demo.rules(),
        r.between("day", "2026-01-01", expect=dq.Fixed("= 0", critical="> 1%"), by=["a", "b"], retain=True),
        r.in_set("a", [1, 2.5, True, None, "no"], where="b > 0", dimension="accuracy", enabled=False),
        r.sum("a", expect=dq.Difference("1d", ">= 0")),
        r.sum("a", expect=dq.Dynamic("low", holidays=["2026-12-25"])),
        r.references("a", dq.file("a.csv", separator=";", null_values=["-"])),
        r.references("a", dq.table("shop.duckdb", "a", timeout="1m")),
    ]


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_command_prints_a_valid_schema(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["schema", name])
    assert json.loads(capsys.readouterr().out) == SCHEMAS[name]
    Draft7Validator.check_schema(SCHEMAS[name])


def test_what_dqkit_writes_passes(tmp_path):
    dq.save_rules(every_sort_of_rule(), tmp_path / "rules.yaml")
    assert complaints("rules", (tmp_path / "rules.yaml").read_text()) == []
    monitor = dq.Monitor(
        "orders",
        table=dq.file("orders.csv", skip_rows=1),
        every="1h",
        policy=dq.Policy(block_on=["weak:error"]),
        subscriptions=[dq.Subscription("email", to="owner@example.com", quiet_hours="22:00-08:00")],
        rules=every_sort_of_rule(),
    )
    dq.Workspace(tmp_path).save(monitor)
    assert complaints("monitor", (tmp_path / "monitors/orders.yaml").read_text()) == []


def test_what_the_docs_show_passes():
    blocks = (
        re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE) for page in PAGES
    )
    ours = [text for texts in blocks for text in texts if re.search(r"^rules:", text, re.MULTILINE)]
    assert len(ours) >= 2
    for text in ours:
        assert complaints("monitor" if re.search(r"^name:", text, re.MULTILINE) else "rules", text) == []


@pytest.mark.parametrize(
    ("rule", "blamed"),
    [
        ("{kind: not_nul, col: a}", "'not_nul' is not one of"),
        ("{col: a}", "'kind' is a required"),
        ("{kind: not_null}", "'col' is a required"),
        ("{kind: not_null, col: a, severty: weak}", "'severty' was unexpected"),
        ("{kind: not_null, col: a, severity: high}", "'high' is not one of"),
        ("{kind: not_null, col: {a: b}}", "is not valid"),
        ("{kind: in_set, col: a, values: x}", "is not of type 'array'"),
        ("{kind: quantile, col: a, q: 95}", "greater than the maximum"),
        ("{kind: has_format, col: a, format: e-mail}", "'e-mail' is not one of"),
        ("{kind: table_size, by: a}", "'by' was unexpected"),
        ("{kind: row_count, expect: 5}", "5 is not valid"),
        ("{kind: row_count, expect: {kind: dynamic, sensitivty: low}}", "is not valid"),
        ("{kind: reconcile, metric: {kind: summ}, other_table: t}", "'summ' is not one of"),
    ],
)
def test_a_mistake_in_a_rule_gets_one_complaint(rule, blamed):
    with pytest.raises(dq.DefinitionError):
        parse_rules(f"[{rule}]")
    for schema, text in [
        ("rules", f"[{rule}]"),
        ("rules", f"rules: [{rule}]"),
        ("monitor", f"rules: [{rule}]"),
    ]:
        (complaint,) = complaints(schema, text)
        assert blamed in complaint


@pytest.mark.parametrize(
    "text", ["tabel: a", "every: 2d", "retain_days: 0", "subscriptions: [{channel: fax}]"]
)
def test_a_mistake_in_a_monitor(text):
    assert len(complaints("monitor", text)) == 1
