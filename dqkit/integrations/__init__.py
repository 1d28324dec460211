"""Fronts for pytest and Airflow."""
