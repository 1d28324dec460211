import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.cli import main

SCHEMA = """version: 2
models:
  - {name: orders, columns: [{name: id, tests: [unique, is_even]}]}
  - {name: ../people, columns: [{name: id, tests: [not_null]}]}
"""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "schema.yml").write_text(SCHEMA)

    def called(command):
        with pytest.raises(SystemExit) as stopped:
            main(command.split())
        return stopped.value.code, *capsys.readouterr()

    return called


def test_import_writes_a_file_for_each_table_and_overwrites_none(run):
    status, _, said = run("import schema.yml -o rules")
    assert status == 0 and "2 of 3 checks converted from dbt" in said and "is_even on id" in said
    assert dq.load_rules("rules/orders.yaml") == [r.unique("id")]
    assert dq.load_rules("rules/..%2Fpeople.yaml") == [r.not_null("id")]
    status, _, said = run("import schema.yml -o rules")
    assert status == 2 and "already there" in said


def test_import_prints_one_tables_rules(run):
    assert "kind: unique" in run("import schema.yml --table orders")[1]
    assert "Give --table" in run("import schema.yml")[2]
    assert "Did you mean 'orders'" in run("import schema.yml --table order")[2]


def test_export(run):
    dq.save_rules([r.unique("id")], "rules.yaml")
    assert run("export rules.yaml --table orders -o contract.yaml")[0] == 0
    assert dq.import_rules("contract.yaml").tables == {"orders": [r.unique("id")]}
