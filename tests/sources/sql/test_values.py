import pytest

from dqkit.core.schema import Column, Type
from dqkit.sources.sql.values import as_frames, as_python

DAYS = ["2026-03-01", "0001-01-01", "9999-12-31", "10000-01-01", "0044-03-15 BC", "infinity", "-infinity"]
CLOCKS = [" 06:00:00", " 23:59:59.999999", " 06:00:00.5", "T06:00", ""]
OFFSETS = ["+00", "-03:30", "+00:53:28", ""]


def spellings(kind, zoned):
    for day in DAYS:
        day, space, era = day.partition(" ")
        for clock in CLOCKS if kind is Type.TIMESTAMP and day[0].isdigit() else [""]:
            for offset in OFFSETS if zoned and clock else [""]:
                yield day + clock + offset + space + era


@pytest.mark.parametrize(
    ("kind", "zoned"), [(Type.DATE, False), (Type.TIMESTAMP, False), (Type.TIMESTAMP, True)]
)
def test_a_column_of_times_in_text_is_read_as_each_would_be(kind, zoned):
    for text in spellings(kind, zoned):
        _, frame = as_frames(iter([[], [(text,), (None,)]]), [Column("at", 0, kind, zoned=zoned)])
        assert frame["v0"].to_list() == as_python([text, None], kind, zoned), text
