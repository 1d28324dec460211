import json

import duckdb
import pytest

from dqkit.cli import main
from tests.comparing.test_compare import COUNTS, NEW, OLD, in_duckdb
from tests.comparing.test_drift import CURRENT, REFERENCE


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def called(command):
        with pytest.raises(SystemExit) as stopped:
            main(command.split())
        return stopped.value.code, "".join(capsys.readouterr())

    return called


def test_compare(run, tmp_path):
    with duckdb.connect("shop.duckdb") as database:
        in_duckdb(database, before=OLD, after=NEW)
    status, said = run("compare shop.duckdb after --table before --on id --tolerance price=0.001 --json")
    assert (status, json.loads(said)["counts"]) == (1, COUNTS)
    OLD.write_csv("old.csv")
    status, said = run("compare old.csv old.csv --on id --html diff.html")
    assert (
        status == 0
        and "The tables match" in said
        and "The tables match" in (tmp_path / "diff.html").read_text()
    )
    assert run("compare old.csv old.csv --on nope")[0] == 2


def test_drift(run):
    CURRENT.write_csv("now.csv"), REFERENCE.write_parquet("then.parquet")
    status, said = run("drift now.csv then.parquet")
    assert status == 1 and "Drift in 3 of 6 columns" in said
    assert run("drift now.csv then.parquet --column steady")[0] == 0
