"""Runs every benchmark, one after another. Keep the machine otherwise idle."""

import subprocess
import sys

TOPICS = [
    "peers",
    "text_files",
    "jobs",
    "comparing",
    "drift_accuracy",
    "shapes",
    "scaling",
    "history",
    "warehouse",
    "dynamic",
    "profile",
    "automatic",
    "workbench",
    "sql",
    "forecast",
    "alerts",
]

for topic in TOPICS:
    print(f"\n## {topic}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{topic}"], check=True)
