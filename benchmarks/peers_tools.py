"""Each tool's way of running a suite.

A tool's function does all that can be done ahead, and returns the work that is timed: from the data to one
number per check, a count of violations or a mean. Where a tool only says whether a mean passed, the frame's
own library works it out, which is quicker.
"""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.datasets import Check, rules

Work = Callable[[], list[float]]
Checks = Sequence[Check]
_SCANS: dict[str, Any] = {".parquet": pl.scan_parquet, ".csv": pl.scan_csv, ".jsonl": pl.scan_ndjson}


def _whole(pattern: str) -> str:
    return f"^(?:{pattern})$"


def _columns(checks: Checks) -> dict[str, list[Check]]:
    return {name: [each for each in checks if each.column == name] for _, name, _ in checks}


def _lazy(data: Any, checks: Checks) -> pl.LazyFrame:
    names = list(_columns(checks))
    if isinstance(data, Path):
        return _SCANS[data.suffix](data).select(names)
    return (
        data.lazy().select(names)
        if isinstance(data, pl.DataFrame | pl.LazyFrame)
        else pl.from_pandas(data[names]).lazy()
    )


def _in_memory(data: Any, checks: Checks) -> Any:
    return _lazy(data, checks).collect() if isinstance(data, Path) else data


def _duckdb_with(data: Any, checks: Checks, cursor: Any) -> Any:
    if isinstance(data, Path):
        (cursor.read_csv if data.suffix == ".csv" else cursor.read_parquet)(str(data)).create_view("data")
    else:
        cursor.register("data", data[list(_columns(checks))])
    return cursor


def dqkit(data: Any, checks: Checks) -> Work:
    import dqkit as dq

    suite = rules(checks)
    return lambda: [result.value for result in dq.check(data, suite).results]


def by_hand(data: Any, checks: Checks, engine: Any = "streaming") -> Work:
    def measure(kind: str, name: str, arguments: tuple[Any, ...]) -> pl.Expr:
        column = pl.col(name)
        match kind:
            case "not_null":
                return column.null_count()
            case "between":
                return (~column.is_between(*arguments)).sum()
            case "in_set":
                return (~column.is_in(*arguments)).sum()
            case "matches":
                return (~column.str.contains(_whole(*arguments))).sum()
            case "unique":
                return pl.len() - column.n_unique()
        return column.mean()

    measures = [measure(*check).alias(str(number)) for number, check in enumerate(checks)]
    return lambda: list(_lazy(data, checks).select(measures).collect(engine=engine).row(0))


def soda_values(dataset: str, checks: Checks, **source: Any) -> list[float]:
    from soda_core.common.yaml import ContractYamlSource
    from soda_core.contracts.contract_verification import ContractVerificationSession

    def spec(number: int, check: Check) -> dict[str, Any]:
        named = {"name": str(number), "qualifier": str(number)}
        match check.kind, check.arguments:
            case "between", (low, high):
                return {"invalid": named | {"valid_min": low, "valid_max": high}}
            case "in_set", (values,):
                return {"invalid": named | {"valid_values": values}}
            case "matches", (pattern,):
                return {"invalid": named | {"valid_format": {"name": "format", "regex": _whole(pattern)}}}
            case "mean", _:
                return {"aggregate": named | {"function": "avg", "threshold": {"must_be_greater_than": 0}}}
        return {"missing" if check.kind == "not_null" else "duplicate": named}

    columns = [
        {"name": name, "checks": [spec(checks.index(check), check) for check in own]}
        for name, own in _columns(checks).items()
    ]
    contract = json.dumps({"dataset": dataset, "columns": columns})
    session = ContractVerificationSession.execute([ContractYamlSource.from_str(contract)], **source)
    found = {r.check.name: r.threshold_value for r in session.contract_verification_results[0].check_results}
    return [found[str(number)] for number in range(len(checks))]


def soda(data: Any, checks: Checks) -> Work:
    import duckdb
    from soda_duckdb import DuckDBDataSource

    def work() -> list[float]:
        cursor = _duckdb_with(data, checks, duckdb.connect().cursor())
        source = DuckDBDataSource.from_existing_cursor(cursor, "bench")
        return soda_values("bench/main/data", checks, data_source_impls=[source])

    return work


def pointblank(data: Any, checks: Checks, lazy: bool = False) -> Work:
    import pointblank as pb

    def work() -> list[float]:
        table = _lazy(data, checks) if lazy else _in_memory(data, checks)
        plan = pb.Validate(table)
        for kind, column, arguments in checks:
            match kind:
                case "not_null":
                    plan.col_vals_not_null(column)
                case "between":
                    plan.col_vals_between(column, *arguments, na_pass=True)
                case "in_set":
                    plan.col_vals_in_set(column, [*arguments[0], None])
                case "matches":
                    plan.col_vals_regex(column, _whole(*arguments), na_pass=True)
                case "unique":
                    plan.rows_distinct(column)
        counts = iter(plan.interrogate(collect_extracts=False, collect_tbl_checked=False).n_failed().values())
        return [_mean(table, check.column) if check.kind == "mean" else next(counts) for check in checks]

    return work


def _mean(table: Any, column: str) -> Any:
    return (
        table.select(column).mean().collect().item()
        if isinstance(table, pl.LazyFrame)
        else table[column].mean()
    )


def dataframely(data: Any, checks: Checks, engine: Any = None) -> Work:
    import dataframely as dy

    types = _lazy(data, checks).collect_schema()
    kinds = {pl.Int64: dy.Int64, pl.Float64: dy.Float64, pl.String: dy.String}
    tests: dict[str, Callable[..., Any]] = {
        "between": lambda low, high, column: column.is_between(low, high),
        "in_set": lambda values, column: column.is_in(values),
        "matches": lambda pattern, column: column.str.contains(_whole(pattern)),
        "unique": lambda column: column.is_unique(),
    }
    fields = {
        name: kinds[types[name]](
            nullable=Check("not_null", name) not in own,
            check={c.kind: partial(tests[c.kind], *c.arguments) for c in own if c.kind in tests} or None,
            **({"allow_nan": True, "allow_inf": True} if types[name] == pl.Float64 else {}),
        )
        for name, own in _columns(checks).items()
    }
    schema = type(dy.Schema)("Suite", (dy.Schema,), fields)
    labels = {kind: f"check__{kind}" for kind in tests}

    def work() -> list[float]:
        table = _lazy(data, checks) if engine else _in_memory(data, checks)
        with pl.Config(engine_affinity=engine):
            counts = schema.filter(table).failure.counts()
        return [
            _mean(table, name)
            if kind == "mean"
            else counts.get(f"{name}|{labels.get(kind, 'nullability')}", 0)
            for kind, name, _ in checks
        ]

    return work


def cuallee(data: Any, checks: Checks, on_duckdb: bool = False) -> Work:
    """It counts a missing value as breaking every check. Those are counted ahead, and taken off."""
    import cuallee as library
    import duckdb

    gaps = _lazy(data, checks).null_count().collect().row(0, named=True)
    means = [check.column for check in checks if check.kind == "mean"]
    plan = library.Check(table_name="data")
    for kind, column, arguments in checks:
        match kind:
            case "not_null":
                plan.is_complete(column)
            case "between":
                plan.is_between(column, tuple(map(type(arguments[1]), arguments)))
            case "in_set":
                plan.is_contained_in(column, tuple(arguments[0]))
            case "matches":
                plan.has_pattern(column, _whole(*arguments))
            case "unique":
                plan.is_unique(column)

    def work() -> list[float]:
        if on_duckdb:
            table = _duckdb_with(data, checks, duckdb.connect())
            averages = table.sql(f"SELECT avg(COLUMNS({means})) FROM data")
            found = dict(zip(averages.columns, averages.fetchall()[0], strict=True))
        else:
            table = _in_memory(data, checks)
            found = {name: _mean(table, name) for name in means}
        counts = iter(plan.validate(table)["violations"])
        return [
            found[name] if kind == "mean" else next(counts) - (kind != "not_null") * gaps[name]
            for kind, name, _ in checks
        ]

    return work


def pandera(data: Any, checks: Checks) -> Work:
    from importlib import import_module

    from pandera.errors import SchemaErrors

    pa = import_module("pandera.polars" if isinstance(data, Path | pl.DataFrame) else "pandera.pandas")
    tests = {
        "between": pa.Check.in_range,
        "in_set": pa.Check.isin,
        "matches": lambda pattern: pa.Check.str_matches(_whole(pattern)),
    }
    schema = pa.DataFrameSchema(
        {
            name: pa.Column(
                checks=[tests[c.kind](*c.arguments) for c in own if c.kind in tests],
                nullable=Check("not_null", name) not in own,
                unique=Check("unique", name) in own,
            )
            for name, own in _columns(checks).items()
        }
    )
    kinds = {
        "not_nullable": "not_null",
        "field_uniqueness": "unique",
        "in_range": "between",
        "isin": "in_set",
    }

    def work() -> list[float]:
        table, counts = _in_memory(data, checks), {}
        try:
            schema.validate(table, lazy=True, inplace=True)
        except SchemaErrors as errors:
            for error in errors.schema_errors:
                kind = kinds.get(getattr(error.check, "name", error.check), "matches")
                counts[error.schema.name, kind] = len(error.failure_cases)
        return [
            _mean(table, c.column) if c.kind == "mean" else counts.get((c.column, c.kind), 0) for c in checks
        ]

    return work


def great_expectations(data: Any, checks: Checks) -> Work:
    import great_expectations as gx
    import great_expectations.expectations as expect

    def expectation(number: int, check: Check) -> Any:
        named = {"column": check.column, "meta": {"number": number}}
        match check.kind, check.arguments:
            case "not_null", _:
                return expect.ExpectColumnValuesToNotBeNull(**named)
            case "between", (low, high):
                return expect.ExpectColumnValuesToBeBetween(min_value=low, max_value=high, **named)
            case "in_set", (values,):
                return expect.ExpectColumnValuesToBeInSet(value_set=values, **named)
            case "matches", (pattern,):
                return expect.ExpectColumnValuesToMatchRegex(regex=_whole(pattern), **named)
            case "unique", _:
                return expect.ExpectColumnValuesToBeUnique(**named)
        return expect.ExpectColumnMeanToBeBetween(min_value=0, **named)

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    asset = context.data_sources.add_pandas("bench").add_dataframe_asset("data")
    whole = asset.add_batch_definition_whole_dataframe("whole")
    suite = gx.ExpectationSuite("suite", [expectation(*each) for each in enumerate(checks)])

    def work() -> list[float]:
        results = whole.get_batch({"dataframe": data}).validate(suite, result_format="BASIC").results
        found = [r.result for r in sorted(results, key=lambda r: r.expectation_config.meta["number"])]
        return [each.get("unexpected_count", each.get("observed_value")) for each in found]

    return work
