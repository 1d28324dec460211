"""Runs in another tool's environment, beside `orders` and `customers`, and saves each check's verdict."""

import json
import sys
from pathlib import Path


def load_tables(database):
    for table in ("orders", "customers"):
        database.execute(f"create table {table} as select * from '{table}.parquet'")
    return database


def dbt():
    import duckdb
    from dbt.cli.main import dbtRunner

    load_tables(duckdb.connect("shop.duckdb")).close()
    done = dbtRunner().invoke(["test", "--profiles-dir", ".", "--quiet"])
    assert not done.exception, done.exception
    return {each.node.name: each.status.value for each in done.result}


def soda_checks():
    import duckdb
    from soda.scan import Scan

    scan = Scan()
    scan.disable_telemetry()
    scan.add_duckdb_connection(load_tables(duckdb.connect()))
    scan.set_data_source_name("duckdb")
    scan.add_sodacl_yaml_file("checks.yml")
    scan.execute()
    assert not scan.has_error_logs(), scan.get_error_logs_text()
    return {each["name"]: each["outcome"] for each in scan.get_scan_results()["checks"]}


def soda_contracts():
    import duckdb
    from soda_core.contracts import verify_contract_locally
    from soda_duckdb import DuckDBDataSource

    source = DuckDBDataSource.from_existing_cursor(load_tables(duckdb.connect()), name="shop")
    done = verify_contract_locally(data_sources=[source], contract_file_path="checks.yml")
    assert not done.has_errors, done.get_errors_str()
    outcomes = {"PASSED": "pass", "WARN": "warn", "FAILED": "fail"}
    (contract,) = done.contract_verification_results
    return {each.check.name: outcomes[each.outcome.name] for each in contract.check_results}


def great_expectations():
    """The suite is saved by the tool itself, one expectation to a file."""
    import great_expectations as gx
    import pandas as pd
    from great_expectations.expectations.registry import get_expectation_impl

    asset = gx.get_context(mode="ephemeral").data_sources.add_pandas("shop").add_dataframe_asset("orders")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch(
        {"dataframe": pd.read_parquet("orders.parquet")}
    )
    verdicts = {}
    for name, (kind, options) in json.loads(Path("cases.json").read_text()).items():
        expectation = get_expectation_impl(kind)(**options)
        Path(f"{name}.json").write_text(
            json.dumps(gx.ExpectationSuite("orders", [expectation]).to_json_dict())
        )
        result = batch.validate(expectation)
        assert result.result or result.success is not None, result
        assert "Traceback" not in str(result.exception_info), result
        verdicts[name] = "pass" if result.success else "fail"
    return verdicts


def pandera():
    """Each schema is saved again by the tool itself."""
    import warnings

    import pandas as pd
    import pandera.pandas as pa

    orders, verdicts = pd.read_parquet("orders.parquet"), {}
    for path in Path().glob("case*.yml"):
        schema = pa.DataFrameSchema.from_yaml(path)
        path.with_suffix(".yaml").write_text(schema.to_yaml())
        with warnings.catch_warnings(record=True) as heard:
            warnings.simplefilter("always")
            try:
                schema.validate(orders, lazy=True)
                warned = any(each.category is pa.errors.SchemaWarning for each in heard)
                verdicts[path.stem] = "warn" if warned else "pass"
            except pa.errors.SchemaErrors:
                verdicts[path.stem] = "fail"
    return verdicts


if __name__ == "__main__":
    Path("verdicts.json").write_text(json.dumps(globals()[sys.argv[1]]()))
