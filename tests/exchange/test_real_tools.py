"""The real tools and the imported rules judge the same dirty table alike."""
# ruff: noqa: E501

import json
import os
import subprocess
from pathlib import Path

import duckdb
import pytest

import dqkit as dq
from dqkit.core.documents import dump_document, parse_document
from tests.exchange.real_tools import load_tables
from tests.exchange.shop import CUSTOMERS, ORDERS, verdict_of
from tests.integrations.pipelines_python import NO_TELEMETRY, program
from tests.support import require

pytestmark = pytest.mark.slow
QUIET = NO_TELEMETRY | {"SODA_CORE_TELEMETRY_ENABLED": "false", "GX_ANALYTICS_ENABLED": "false"}


def python_of(name):
    home = Path(os.environ.get("DQKIT_PEERS", Path(__file__).parents[2] / ".venv-peers")) / name
    require(home.exists(), f"There is no environment {home}. .ci/run makes it, or set DQKIT_PEERS.")
    return home / "bin/python"


def cases(text):
    return {f"case{place}": parse_document(line) for place, line in enumerate(text.strip().splitlines())}


@pytest.fixture
def orders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ORDERS.write_parquet("orders.parquet")
    CUSTOMERS.write_parquet("customers.parquet")
    with load_tables(duckdb.connect()) as database:
        yield dq.table(database, "orders")


def compare(python, tool, listed, judge):
    script = Path(__file__).with_name("real_tools.py")
    home = {"HOME": str(Path.cwd())}
    done = subprocess.run(
        [python, "-P", script, tool], env=os.environ | QUIET | home, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]
    theirs = json.loads(Path("verdicts.json").read_text())
    assert {"pass", "fail"} <= set(theirs.values())
    verdicts = {str(case): (theirs[name], judge(name, case)) for name, case in listed.items()}
    assert {case: pair for case, pair in verdicts.items() if pair[0] != pair[1]} == {}


DBT = """
[id, unique, {}, {}]
[ref, unique, {}, {}]
[gappy, unique, {}, {}]
[ref, unique, {}, {where: id > 4}]
[ref, unique, {}, {error_if: ">2", warn_if: ">1"}]
[ref, unique, {}, {error_if: ">1"}]
[ref, unique, {}, {severity: warn, warn_if: ">2"}]
["ref || '-' || id", unique, {}, {}]
["ref + 1", unique, {}, {}]
[id, not_null, {}, {}]
[ref, not_null, {}, {}]
[ref, not_null, {}, {severity: warn}]
[ref, not_null, {}, {error_if: ">2"}]
[ref, not_null, {}, {error_if: ">=2"}]
[ref, not_null, {}, {error_if: ">5", warn_if: ">2"}]
[ref, not_null, {}, {warn_if: ">5"}]
[ref, not_null, {}, {where: "status = 'paid'"}]
[status, accepted_values, {values: [new, paid, sent, N/A, ""]}, {}]
[status, accepted_values, {values: [new, paid, sent]}, {}]
[status, accepted_values, {values: [new, sent, N/A, ""]}, {error_if: ">1"}]
[ref, accepted_values, {values: [1, 2, 3, 4, 5], quote: false}, {}]
[ref, accepted_values, {values: ["1", "2", "3", "4", "5"]}, {}]
[ref, accepted_values, {values: [1, 2, 3, "2 + 2"], quote: false}, {}]
[customer, relationships, {to: "source('main', 'customers')", field: id}, {}]
[customer, relationships, {to: "source('main', 'customers')", field: id}, {where: customer is distinct from 9}]
[customer, relationships, {to: "source('main', 'customers')", field: id}, {error_if: ">1"}]
[customer, relationships, {to: "source('main', 'customers')", field: id}, {error_if: ">2"}]
"""


def test_dbt(orders):
    def schema(listed):
        tests = [
            {test: {"name": name, "arguments": {"column_name": col, **arguments}, "config": config}}
            for name, (col, test, arguments, config) in listed.items()
        ]
        tables = [{"name": "orders", "data_tests": tests}, {"name": "customers"}]
        return dump_document({"version": 2, "sources": [{"name": "main", "tables": tables}]})

    Path("models").mkdir()
    Path("models/schema.yml").write_text(schema(cases(DBT)))
    Path("dbt_project.yml").write_text("name: shop\nprofile: shop\n")
    Path("profiles.yml").write_text("shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}")
    compare(program("python"), "dbt", cases(DBT), lambda name, case: verdict_of(schema({name: case}), orders))


SODA_CHECKS = """
[row_count = 10, {}]
[row_count between 1 and 9, {}]
[row_count between (1 and 10), {}]
[row_count not between 10 and 12, {}]
[row_count not between 11 and 12, {}]
[row_count = 3, {filter: status = 'paid'}]
[row_count, {warn: when > 5, fail: when > 10}]
[row_count, {warn: when not between 1 and 5, fail: when not between 1 and 20}]
[row_count, {warn: when between 5 and 10}]
[row_count same as customers, {}]
[missing_count(id) = 0, {}]
[missing_count(status) = 2, {}]
[missing_count(status) = 4, {missing values: [N/A, ""]}]
[missing_count(status) = 3, {missing regex: "^N"}]
[missing_percent(status) < 20%, {}]
[missing_percent(status) <= 20, {}]
[missing_percent(status) = 50, {filter: id > 6}]
[invalid_count(status) = 2, {valid values: [new, paid, sent]}]
[invalid_count(status) = 0, {valid values: [new, paid, sent], missing values: [N/A, ""]}]
[invalid_count(status) = 1, {invalid values: [sent]}]
[invalid_percent(status) = 20, {valid values: [new, paid, sent]}]
[invalid_count(code) = 1, {valid regex: "[A-Z]{2}-[0-9]"}]
[invalid_count(code) = 3, {valid regex: "^[A-Z]{2}-[0-9]+$"}]
[invalid_count(code) = 4, {invalid regex: "^x|AB"}]
[invalid_count(code) = 4, {valid length: 4}]
[invalid_count(code) = 0, {valid min length: 4, valid max length: 5}]
[invalid_count(amount) = 2, {valid min: 0, valid max: 50}]
[invalid_count(code) = 0, {valid format: email}]
[duplicate_count(gappy) = 0, {}]
[duplicate_count(ref) = 0, {}]
[duplicate_count(ref) = 2, {}]
["duplicate_count(ref, status) = 0", {filter: id > 5}]
["duplicate_count(ref, status) = 2", {}]
[duplicate_percent(ref) = 20, {}]
[min(amount) >= 0, {}]
[max(amount) = 100, {}]
[sum(amount) = 226.5, {}]
[avg(amount) between 25 and 25.2, {}]
[min(amount) = 0, {valid min: 0}]
[stddev(amount) > 32, {}]
[stddev_pop(amount) > 32, {}]
[variance(amount) > 1000, {}]
["percentile(amount, 0.7) = 35.5", {}]
[max_length(code) = 5, {}]
[min_length(status) > 0, {}]
[avg_length(code) < 4.5, {}]
[freshness(placed) < 1d, {}]
[freshness(placed), {warn: when > 1d12h, fail: when > 36500d}]
[values in (customer) must exist in customers (id), {}]
[values in (id) must not exist in customers (id), {}]
[failed rows, {fail condition: amount < 0}]
[failed rows, {fail condition: amount <> paid}]
[failed rows, {fail query: select * from orders where amount > 100}]
[spread = 104, {spread expression: max(amount) - min(amount)}]
[big > 2, {big query: select count(*) from orders where amount >= 50}]
[schema, {fail: {when required column missing: [id, amount]}}]
[schema, {warn: {when required column missing: [id, nowhere]}}]
[schema, {fail: {when forbidden column present: [code]}}]
[schema, {fail: {when wrong column type: {status: varchar, amount: double}}}]
[schema, {fail: {when wrong column type: {status: integer}}}]
"""


def test_soda_checks(orders):
    def checks(listed):
        named = [{line: {"name": name, **options}} for name, (line, options) in listed.items()]
        return dump_document({"checks for orders": named})

    listed = cases(SODA_CHECKS)
    Path("checks.yml").write_text(checks(listed))
    compare(
        python_of("soda3"), "soda_checks", listed, lambda name, case: verdict_of(checks({name: case}), orders)
    )


SODA_CONTRACTS = """
[null, row_count, {}]
[null, row_count, {threshold: {must_be_between: {greater_than: 1, less_than: 10}}}]
[null, row_count, {threshold: {must_be_between: {less_than_or_equal: 10, greater_than_or_equal: 1}}}]
[null, row_count, {threshold: {must_be_not_between: {less_than: 10, greater_than: 12}}}]
[null, row_count, {threshold: {must_be_not_between: {less_than: 11, greater_than: 12}}}]
[null, row_count, {filter: id > 7, threshold: {must_not_be: 3}}]
[null, row_count, {threshold: {must_be_less_than: 20, additional: {level: warn, must_be_less_than: 5}}}]
[null, schema, {}]
[null, schema, {allow_extra_columns: true}]
[null, schema, {allow_extra_columns: true, allow_other_column_order: true}]
[null, duplicate, {columns: [id, ref]}]
[null, duplicate, {columns: [gappy, status]}]
[null, duplicate, {columns: [ref, status], threshold: {must_be: 3}}]
[null, duplicate, {columns: [ref, status], threshold: {metric: percent, must_be: 30}}]
[null, failed_rows, {expression: amount <> paid}]
[null, failed_rows, {expression: amount < 5, threshold: {metric: percent, must_be: 20}}]
[null, failed_rows, {query: select * from orders where amount < 0}]
[null, metric, {expression: max(amount) - min(amount), threshold: {must_be: 104}}]
[null, metric, {query: select count(*) from customers, threshold: {must_be: 3}}]
[null, freshness, {column: placed, threshold: {unit: day, must_be_less_than: 36500}}]
[null, freshness, {column: placed, threshold: {unit: hour, must_be_less_than: 36500}}]
[ref, missing, {}]
[ref, missing, {threshold: {level: warn}}]
[status, missing, {missing_values: [N/A], threshold: {metric: percent, must_be: 30}}]
[status, missing, {missing_format: {name: blank, regex: "^$"}, threshold: {must_be: 3}}]
[status, invalid, {valid_values: [new, paid, sent], threshold: {must_be: 2}}]
[status, invalid, {valid_values: [new, paid, sent], missing_values: [N/A, ""]}]
[status, invalid, {invalid_values: [paid], threshold: {metric: percent, must_be: 30}}]
[code, invalid, {valid_format: {name: code, regex: "[A-Z]{2}-[0-9]"}, threshold: {must_be: 1}}]
[code, invalid, {valid_min_length: 5}]
[amount, invalid, {valid_min: -4, valid_max: 100}]
[customer, invalid, {valid_reference_data: {dataset: shop/main/customers, column: id}, threshold: {must_be: 2}}]
[gappy, duplicate, {}]
[ref, duplicate, {threshold: {must_be: 3}}]
[ref, duplicate, {missing_values: [1], threshold: {must_be: 1}}]
[ref, duplicate, {threshold: {metric: percent, must_be: 37.5}}]
[amount, aggregate, {function: sum, threshold: {must_be: 226.5}}]
[amount, aggregate, {function: min, valid_min: 0, threshold: {must_be: 0}}]
[amount, aggregate, {function: max, valid_min: 0, missing_values: [100], threshold: {must_be: 50}}]
[amount, aggregate, {function: max, missing_values: [100], threshold: {must_be: 50}}]
[code, aggregate, {function: max_length, threshold: {must_be_less_than: 5}}]
"""


def test_soda_contracts(orders):
    def contract(listed):
        checks = {col: [] for col, _, _ in cases(SODA_CONTRACTS).values()}
        for name, (col, kind, options) in listed.items():
            checks[col].append({kind: {"name": name, "qualifier": name, **options}})
        columns = [{"name": col, "checks": own} for col, own in checks.items() if col]
        return dump_document({"dataset": "shop/main/orders", "checks": checks[None], "columns": columns})

    listed = cases(SODA_CONTRACTS)
    Path("checks.yml").write_text(contract(listed))
    compare(
        python_of("tools"),
        "soda_contracts",
        listed,
        lambda name, case: verdict_of(contract({name: case}), orders),
    )


EXPECTATIONS = """
[column_values_to_not_be_null, {column: ref}]
[column_values_to_not_be_null, {column: ref, mostly: 0.8}]
[column_values_to_not_be_null, {column: ref, mostly: 0.81}]
[column_values_to_not_be_null, {column: ref, row_condition: 'status=="paid"', condition_parser: pandas}]
[column_values_to_not_be_null, {column: ref, row_condition: 'status!="paid"', condition_parser: pandas}]
[column_values_to_not_be_null, {column: ref, row_condition: 'col("id")<9', condition_parser: great_expectations}]
[column_values_to_be_null, {column: ref, mostly: 0.2}]
[column_values_to_be_null, {column: ref, mostly: 0.3}]
[column_values_to_be_unique, {column: gappy}]
[column_values_to_be_unique, {column: ref}]
[column_values_to_be_unique, {column: ref, mostly: 0.375}]
[column_values_to_be_unique, {column: ref, mostly: 0.38}]
[column_values_to_be_between, {column: paid, min_value: 0, max_value: 100}]
[column_values_to_be_between, {column: paid, min_value: 0, strict_min: true}]
[column_values_to_be_between, {column: paid, max_value: 50, mostly: 0.875}]
[column_values_to_be_between, {column: paid, max_value: 50, mostly: 0.9}]
[column_values_to_be_in_set, {column: status, value_set: [new, paid, sent, N/A, ""]}]
[column_values_to_be_in_set, {column: status, value_set: [new, paid, sent], mostly: 0.8}]
[column_values_to_not_be_in_set, {column: status, value_set: [lost, null]}]
[column_values_to_not_be_in_set, {column: status, value_set: [N/A]}]
[column_values_to_match_regex, {column: code, regex: "[A-Z]-[0-9]|'"}]
[column_values_to_match_regex, {column: code, regex: "^[A-Z]", mostly: 0.8}]
[column_values_to_not_match_regex, {column: code, regex: "x$"}]
[column_values_to_not_match_regex, {column: code, regex: "^B"}]
[column_values_to_match_regex_list, {column: code, regex_list: ["-", "'"]}]
[column_values_to_match_regex_list, {column: code, regex_list: ["-", "'"], match_on: all}]
[column_values_to_not_match_regex_list, {column: code, regex_list: [z, x]}]
[column_value_lengths_to_be_between, {column: code, min_value: 4, max_value: 5}]
[column_value_lengths_to_equal, {column: code, value: 4}]
[column_value_z_scores_to_be_less_than, {column: amount, threshold: 2.3, double_sided: true}]
[column_value_z_scores_to_be_less_than, {column: amount, threshold: 2.2, double_sided: false}]
[column_distinct_values_to_be_in_set, {column: status, value_set: [new, paid, sent, N/A, "", lost]}]
[column_distinct_values_to_contain_set, {column: status, value_set: [new, paid]}]
[column_distinct_values_to_contain_set, {column: status, value_set: [new, lost]}]
[column_distinct_values_to_equal_set, {column: ref, value_set: [1, 2, 3, 4, 5]}]
[column_distinct_values_to_equal_set, {column: ref, value_set: [1, 2, 3, 4]}]
[column_most_common_value_to_be_in_set, {column: status, value_set: [paid]}]
[column_most_common_value_to_be_in_set, {column: status, value_set: [new]}]
[column_most_common_value_to_be_in_set, {column: gappy, value_set: [1], ties_okay: true}]
[column_most_common_value_to_be_in_set, {column: gappy, value_set: [1, 2, 3, 4, 5, 6, 7, 8]}]
[column_min_to_be_between, {column: amount, min_value: -4, strict_min: true}]
[column_max_to_be_between, {column: amount, min_value: 99, max_value: 100}]
[column_sum_to_be_between, {column: amount, min_value: 0, max_value: 226.5, strict_max: true}]
[column_mean_to_be_between, {column: amount, min_value: 25, max_value: 25.2}]
[column_median_to_be_between, {column: paid, min_value: 15, max_value: 15}]
[column_stdev_to_be_between, {column: amount, min_value: 32}]
[column_quantile_values_to_be_between, {column: paid, quantile_ranges: {quantiles: [0.5, 0.9], value_ranges: [[20, 20], [50, 50]]}}]
[column_quantile_values_to_be_between, {column: paid, quantile_ranges: {quantiles: [0.5], value_ranges: [[null, 15]]}}]
[column_unique_value_count_to_be_between, {column: ref, min_value: 5, max_value: 5}]
[column_proportion_of_unique_values_to_be_between, {column: ref, min_value: 0.6}]
[column_proportion_of_non_null_values_to_be_between, {column: ref, min_value: 0.8, strict_min: true}]
[column_pair_values_to_be_equal, {column_A: amount, column_B: paid}]
[column_pair_values_to_be_equal, {column_A: amount, column_B: paid, mostly: 0.85}]
[column_pair_values_to_be_equal, {column_A: amount, column_B: paid, ignore_row_if: either_value_is_missing}]
[column_pair_values_a_to_be_greater_than_b, {column_A: id, column_B: ref, or_equal: true}]
[column_pair_values_a_to_be_greater_than_b, {column_A: id, column_B: ref, mostly: 0.7}]
[column_pair_values_to_be_in_set, {column_A: ref, column_B: status, value_pairs_set: [[1, new], [2, paid]], mostly: 0.5}]
[compound_columns_to_be_unique, {column_list: [gappy, status]}]
[compound_columns_to_be_unique, {column_list: [gappy, status], ignore_row_if: never}]
[compound_columns_to_be_unique, {column_list: [ref, status], mostly: 0.5}]
[multicolumn_sum_to_equal, {column_list: [amount, paid], sum_total: 20, mostly: 0.22}]
[multicolumn_values_to_be_equal, {column_list: [amount, paid]}]
[select_column_values_to_be_unique_within_record, {column_list: [ref, paid]}]
[column_to_exist, {column: ref}]
[column_to_exist, {column: nowhere}]
[column_values_to_be_of_type, {column: amount, type_: float64}]
[column_values_to_be_of_type, {column: amount, type_: int64}]
[column_values_to_be_in_type_list, {column: id, type_list: [int64, float64]}]
[table_row_count_to_equal, {value: 10}]
[table_row_count_to_be_between, {min_value: 11}]
[table_column_count_to_equal, {value: 9}]
[table_column_count_to_be_between, {max_value: 8}]
[table_columns_to_match_set, {column_set: [ref, id]}]
[table_columns_to_match_set, {column_set: [ref, id], exact_match: false}]
[table_columns_to_match_ordered_list, {column_list: [id, ref, gappy, customer, amount, paid, status, code, placed]}]
[table_columns_to_match_ordered_list, {column_list: [ref, id, gappy, customer, amount, paid, status, code, placed]}]
"""


def test_great_expectations(orders):
    listed = {name: [f"expect_{kind}", options] for name, (kind, options) in cases(EXPECTATIONS).items()}
    Path("cases.json").write_text(json.dumps(listed))
    frame = ORDERS.to_pandas()
    compare(
        python_of("tools"),
        "great_expectations",
        listed,
        lambda name, _: verdict_of(Path(f"{name}.json").read_text(), frame),
    )


PANDERA = """
[id, {dtype: int64, nullable: false, unique: true}, {}]
[id, {dtype: float64}, {}]
[placed, {dtype: "datetime64[ms]"}, {}]
[ref, {nullable: false}, {}]
[nowhere, {}, {}]
[gappy, {unique: true}, {}]
[amount, {unique: true}, {}]
[code, {unique: true}, {}]
[id, {}, {strict: true}]
[id, {}, {strict: filter}]
[id, {}, {unique: [id, ref]}]
[id, {}, {unique: [gappy, status]}]
[paid, {checks: {greater_than: 0}}, {}]
[paid, {checks: {greater_than_or_equal_to: 0}}, {}]
[paid, {checks: [{value: 0, options: {check_name: greater_than_or_equal_to, ignore_na: false}}]}, {}]
[paid, {checks: [{value: 0, options: {check_name: greater_than, raise_warning: true}}]}, {}]
[paid, {checks: [{value: 7, options: {check_name: not_equal_to, ignore_na: false}}]}, {}]
[paid, {less_than: 100}, {}]
[paid, {less_than_or_equal_to: 100}, {}]
[paid, {in_range: {min_value: 0, max_value: 100}}, {}]
[paid, {in_range: {min_value: 0, max_value: 100, include_max: false}}, {}]
[paid, {equal_to: 10}, {}]
[paid, {not_equal_to: 7}, {}]
[placed, {dtype: "datetime64[ms]", less_than_or_equal_to: "2020-01-10 00:00:00"}, {}]
[placed, {dtype: "datetime64[ms]", greater_than: "2020-01-01 00:00:00"}, {}]
[status, {isin: [new, paid, sent, N/A, ""]}, {}]
[status, {isin: [new, paid]}, {}]
[status, {notin: [lost]}, {}]
[status, {notin: [N/A]}, {}]
[code, {str_matches: "[A-Z]|it"}, {}]
[code, {str_matches: "[A-Z]|it|x"}, {}]
[code, {str_contains: "[-']"}, {}]
[code, {str_startswith: AB}, {}]
[code, {str_endswith: ""}, {}]
[code, {str_length: {min_value: 4, max_value: 5}}, {}]
[code, {str_length: {min_value: 5}}, {}]
[ref, {unique_values_eq: {values: [1, 2, 3, 4, 5]}}, {}]
[ref, {unique_values_eq: {values: [1, 2, 3, 4, 5, 6]}}, {}]
"""


def test_pandera(orders):
    listed, frame = cases(PANDERA), ORDERS.to_pandas()
    for name, (col, column, schema) in listed.items():
        document = {"schema_type": "dataframe", "columns": {col: {"nullable": True} | column}, **schema}
        Path(f"{name}.yml").write_text(dump_document(document))

    def judge(name, case):
        as_written, as_saved = (verdict_of(Path(name + end).read_text(), frame) for end in (".yml", ".yaml"))
        return as_written if as_written == as_saved else (as_written, as_saved)

    compare(python_of("tools"), "pandera", listed, judge)


def test_an_exported_contract_passes_the_standards_schema():
    import jsonschema

    from tests.exchange.test_odcs import RULES

    (path,) = (
        python_of("tools").parents[1].glob("lib/*/site-packages/open_data_contract_standard/schema.json")
    )
    contract = parse_document(dq.export_odcs({"orders": RULES, "shop": dq.demo.rules()[:3], "empty": []}))
    jsonschema.validate(contract, json.loads(path.read_text()))
