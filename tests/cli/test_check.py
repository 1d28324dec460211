import json
import subprocess
import sys

import pytest

from dqkit.cli import main

HEAVY = ["pandas", "duckdb", "sqlalchemy", "plotly", "ipywidgets"]


@pytest.fixture
def dqkit(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "orders.csv").write_text("id,day\n1,01/02/2026\n1,03/02/2026\n")
    (tmp_path / "key.yaml").write_text("rules:\n  - {kind: unique, cols: id}\n")
    (tmp_path / "days.yaml").write_text("rules:\n  - {kind: date_gaps, col: day, expect: '= 1'}\n")
    (tmp_path / "wrong.yaml").write_text("rules:\n  - {kind: uniqe}\n")

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("check orders.csv --rules key.yaml", 1, "critical id is unique"),
        ("check orders.csv --rules key.yaml --scope id=2", 1, "no rows in id=2"),
        ("check orders.csv --rules days.yaml", 1, "date_format"),
        ("check orders.csv --rules days.yaml --date-format %d/%m/%Y", 0, "Passed"),
        ("check orders.csv --rules wrong.yaml", 2, "wrong.yaml, line 2: There is no rule kind 'uniqe'"),
        ("check orders.csv --rules absent.yaml", 2, "absent.yaml"),
        ("check absent.csv --rules key.yaml", 2, "absent.csv"),
        ("check orders.csv --rules key.yaml --at someday", 2, "'someday' is not a time"),
        ("check orders.csv --rules key.yaml --html orders.csv/report.html", 2, "orders.csv"),
        ("check", 2, "Missing argument"),
        ("demo", 0, "order_id is unique"),
    ],
)
def test_exit_codes_and_messages(dqkit, line, code, words):
    status, output = dqkit(line)
    assert status == code
    assert words in output


def test_json_and_html(dqkit, tmp_path):
    _, output = dqkit("check orders.csv --rules key.yaml --json --html report.html")
    assert json.loads(output)["results"][0]["value"] == 1
    assert "Blocked" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import dqkit", [*HEAVY, "polars"]),
        ("import dqkit.cli.app as app; app.build()", [*HEAVY, "polars", "pydantic"]),
        ("import dqkit as dq; repr(dq.check(dq.demo.orders(), dq.demo.rules()))", [*HEAVY, "sqlglot"]),
    ],
)
def test_heavy_libraries_load_on_first_use(code, unwanted):
    listing = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not set(unwanted) & set(listing.split())


def test_output_is_utf8_whatever_the_code_page(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    run = subprocess.run([sys.executable, "-m", "dqkit.cli", "demo"], capture_output=True, check=False)
    assert "✕ critical" in run.stdout.decode() and not run.stderr


@pytest.mark.parametrize("rule", ["{kind: not_null, col: id, enabled: false}", "{kind: null_rate, col: id}"])
def test_a_check_that_judged_nothing_is_blocked(dqkit, tmp_path, rule):
    (tmp_path / "idle.yaml").write_text(f"rules:\n  - {rule}\n")
    code, said = dqkit("check orders.csv --rules idle.yaml")
    assert code == 1 and "Nothing was judged" in said


@pytest.mark.parametrize("error", [ZeroDivisionError, EOFError, BrokenPipeError, BaseException])
def test_a_crash_is_not_taken_for_a_verdict(dqkit, monkeypatch, error):
    def crash(*arguments, **options):
        raise error("the cause")

    monkeypatch.setattr("dqkit.check", crash)
    code, said = dqkit("check orders.csv --rules key.yaml")
    assert code == 2 and "the cause" in said


def test_a_page_shows_further_columns_only_if_asked(dqkit, tmp_path):
    for option, shown in (("", False), ("--peek day", True), ("--peek all", True), ("--peek none", False)):
        dqkit(f"check orders.csv --rules key.yaml --html out.html {option}")
        assert ("03/02/2026" in (tmp_path / "out.html").read_text()) is shown
