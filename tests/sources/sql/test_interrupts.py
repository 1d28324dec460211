import ctypes
import signal

import duckdb
import pytest

from dqkit import rules as r
from tests.support import values


def _action():
    """Its handler and flags, as Linux lays them out around the mask."""
    held = ctypes.create_string_buffer(1024)
    ctypes.CDLL(None).sigaction(signal.SIGINT, None, held)
    return held.raw[:8], held.raw[136:140]


@pytest.mark.parametrize("interrupts", [True, False])
def test_a_check_leaves_the_handling_of_ctrl_c_as_it_was(interrupts):
    signal.siginterrupt(signal.SIGINT, interrupts)
    before = _action()
    assert values(duckdb.sql("select 1"), r.row_count()) == [1]
    assert _action() == before
