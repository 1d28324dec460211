"""A DAG for real Airflow to run. test_airflow.py copies it into the DAGs folder, and runs it there."""

import os
from datetime import UTC, datetime, timedelta

import polars as pl
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, task

from dqkit.integrations.airflow import QualityGate, record

WORKSPACE = os.environ["DQKIT_WORKSPACE"]

with DAG("nightly", schedule="0 2 * * *", start_date=datetime(2026, 1, 1, tzinfo=UTC)) as dag:

    @task(outlets=[Asset("orders.parquet")], owner="data-team")
    def load():
        pl.DataFrame({"id": [1, 1]}).write_parquet(f"{WORKSPACE}/orders.parquet")

    @task(retries=1, retry_delay=timedelta(0))
    def customers(ti):
        assert ti.try_number == 2

    @task.branch
    def choose():
        return "shard"

    @task
    def shard(number):
        return number

    gate = QualityGate(task_id="gate", monitor="orders", workspace=WORKSPACE, retries=3)
    load() >> gate >> EmptyOperator(task_id="revenue") >> EmptyOperator(task_id="report")
    EmptyOperator(task_id="stock") >> EmptyOperator(task_id="reorder")
    rare = EmptyOperator(task_id="rare")
    customers() >> choose() >> [shard.expand(number=[1, 2]), rare]
    rare >> EmptyOperator(task_id="rarer")
    shard.override(task_id="gated_shard").expand(number=[1])

record(dag, WORKSPACE)

if __name__ == "__main__":
    finished = dag.test(logical_date=datetime(2026, 3, 2, 2, tzinfo=UTC))
    states = {each.task_id: str(each.state) for each in finished.get_task_instances()}
    pl.DataFrame([states]).write_json(f"{WORKSPACE}/states.json")
