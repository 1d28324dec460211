"""The `dqkit` command. Exit status: 0 not blocked, 1 blocked, 2 a wrong call or definition, or a crash."""

from dqkit.cli.app import main

__all__ = ["main"]
