"""Processes that use a workspace: `python workers.py JOB FOLDER`. They fork, to import only once."""

import itertools
import os
import resource
import signal
import sys
import traceback
from datetime import date, timedelta

import polars  # noqa: F401
import sqlalchemy as sa

import dqkit as dq
import dqkit.engine.frames
import dqkit.monitoring.exporting
from dqkit.workspace import StorageError, Workspace

RUNS_EACH = 5


def day(number):
    return date(2026, 1, 1) + timedelta(number)


def finish(ws, number):
    """Says so on standard output once the run has returned."""
    os.write(1, f"{ws.run('m', day(number)).run_id}\n".encode())


def fork(work, *arguments):
    if child := os.fork():
        return child
    try:
        work(*arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def together(folder):
    def work(worker):
        ws = Workspace(folder, create=False)
        for turn in range(RUNS_EACH):
            finish(ws, turn * 8 + worker)
            with ws.database.transaction():
                notes = ws.monitor("notes")
                ws.save(notes.replace(description=notes.description + "+"))

    children = [fork(work, worker) for worker in range(8)]
    sys.exit(any([os.waitpid(child, 0)[1] for child in children]))  # noqa: C419


def killed(folder):
    """One process after another is killed a step later: at each write, commit, flush and rename in turn."""

    def work(last_step):
        steps = itertools.count()

        def step(*event):
            if next(steps) == last_step:
                os.kill(os.getpid(), signal.SIGKILL)

        ws = Workspace(folder, create=False)
        sa.event.listen(sa.Engine, "commit", step)
        sa.event.listen(
            sa.Engine, "after_cursor_execute", lambda c, cursor, sql, *rest: sql[0] in "IUD" and step()
        )
        sys.addaudithook(lambda event, about: event == "os.rename" and step())
        finish(ws, last_step)
        ws.save(ws.monitor("m").replace(description=f"Saved by {last_step}"))

    for last_step in itertools.count():
        status = os.waitpid(fork(work, last_step), 0)[1]
        if not os.WIFSIGNALED(status):
            sys.exit(status)


def full(folder):
    """No file may grow past the history's size, which to the writer is a full disk."""
    ws = Workspace(folder, create=False)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(f"{folder}/history.sqlite") + 8192,) * 2)
    try:
        for number in range(200):
            finish(ws, number)
    except StorageError as error:
        print(error, file=sys.stderr)
    try:
        ws.save(ws.monitor("m").replace(description="long " * 100_000))
    except dq.DqError as error:
        print(error, file=sys.stderr)


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2])
