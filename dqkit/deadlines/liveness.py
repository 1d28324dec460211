"""Whether the process that runs a task is still there, by real time and not a workspace's clock."""

import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import psutil

from dqkit.core.errors import DqError

_SECONDS_BETWEEN_BEATS = 30
_LONGEST_SILENCE = timedelta(minutes=5)


def process_mark(pid: int) -> str:
    """Names one process among all machines, even once its number is used again."""
    with suppress(psutil.Error):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            # Since the boot, because the start by the calendar moves when the system's clock is set.
            return f"{_machine()} {pid} {process.create_time() - psutil.boot_time():.0f}"
    return f"{_machine()} {pid} gone"


def is_dead(mark: str, heartbeat: datetime) -> bool:
    if not mark.startswith(f"{_machine()} "):
        return datetime.now(UTC) - heartbeat > _LONGEST_SILENCE
    _, pid, began = mark.rsplit(" ", 2)
    found = process_mark(int(pid)).rsplit(" ", 1)[1]
    return "gone" in (found, began) or abs(int(found) - int(began)) > 2


@contextmanager
def beating(beat: Callable[[], None]) -> Iterator[None]:
    ended = threading.Event()

    def keep_beating() -> None:
        while not ended.wait(_SECONDS_BETWEEN_BEATS):
            try:
                beat()
            except DqError as error:
                logging.getLogger("dqkit").warning("A task's heartbeat was not recorded. %s", error)

    threading.Thread(target=keep_beating, name="dqkit-heartbeat", daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _machine() -> str:
    """Containers may share a host name, yet not see each other's processes."""
    with suppress(OSError):
        return f"{socket.gethostname()}/{os.readlink('/proc/self/ns/pid')}"
    return socket.gethostname()
