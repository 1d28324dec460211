"""Which column says when a row arrived, how often rows come, and over what span."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from dqkit.core.errors import DefinitionError, as_wrong_call
from dqkit.core.periods import Cycle, moment, period_of
from dqkit.core.schema import TEMPORAL, Type
from dqkit.engine.frames.times import from_text
from dqkit.explore.drafts import names
from dqkit.explore.evidence import Evidence, gather
from dqkit.explore.profile import Profile, chosen_columns
from dqkit.explore.tally import Tally
from dqkit.rules.casts import TIMELIKE, require_type

_DAY = 86_400e6
_EPOCH = datetime(1970, 1, 1)
_LONGEST_SILENCE = 370


class Timing(NamedTuple):
    """`first` and `last` are periods, without stray times that lie far from the others or after the run."""

    column: str
    every: Cycle
    first: datetime
    last: datetime
    has_clock: bool
    """Whether rows have a time of day, so that the first period may be only a part of one."""


def find_timing(profiled: Profile, every: Cycle | None = None) -> Timing | None:
    """Of the column that is likeliest to date the rows, if any is."""
    of_rows = [each for each in profiled.evidence if not each.is_in_list]
    scored = [(score, each) for each in of_rows if (score := _score(each, profiled.scoped.at)) > 0]
    return timing_of(profiled, max(scored, key=lambda each: each[0])[1].name, every) if scored else None


def timing_of(profiled: Profile, over: str, every: Cycle | None = None) -> Timing:
    """Without `every`, days are taken unless most have no rows."""
    column, *_ = chosen_columns(profiled.scoped.schema, over)
    with as_wrong_call("over"):
        require_type(column, TIMELIKE, "over=")
    at, known = profiled.scoped.at, [each for each in profiled.evidence if each.column == column]
    with profiled.scoped as scoped:
        (evidence,) = known or gather(scoped, [column])[1]
    times = _times(evidence, at)
    if not len(times):
        raise DefinitionError.of_field("over", f"{column.name!r} has no dates to make periods of.")
    # Made-up data may lie wholly in the future.
    times = past if len(past := times.where(times.numbers <= _micros(at))) else times
    stretches = np.cumsum(np.diff(times.numbers, prepend=times.numbers[0]) > _LONGEST_SILENCE * _DAY)
    micros = times.numbers[stretches == np.bincount(stretches, times.counts).argmax()]
    if not evidence.exact and column.type in TEMPORAL:
        # A sample seldom holds the very first and last rows.
        zone = profiled.scoped.zone
        ends = [_micros(moment(end, zone)) for end in (evidence.low, evidence.high) if 1 < end.year < 9_999]
        near = [end for end in ends if micros[0] - 31 * _DAY < end < min(micros[-1] + 31 * _DAY, _micros(at))]
        micros = np.sort(np.append(micros, near))
    if every is None:
        steps = np.diff(np.unique(micros // _DAY))[-60:]
        step = float(np.median(steps)) if len(steps) else 1
        every = "1d" if step <= 2 else "1w" if step <= 10 else "1mo"
    ends_at = ((_EPOCH + timedelta(microseconds=end)).replace(tzinfo=at.tzinfo) for end in micros[[0, -1]])
    first, last = (period_of(end, every) for end in ends_at)
    return Timing(column.name, every, first, last, has_clock=bool((micros % _DAY).any()))


def _score(evidence: Evidence, at: datetime) -> float:
    """A row's time is filled in, lies in the past, and mostly rises down the table. Its name may say more."""
    times = _times(evidence, at)
    if evidence.doubt or not len(times) or times.total < 0.9 * evidence.tally.total:
        return 0
    filled, hint = evidence.present / evidence.rows, names.dates_the_row(evidence.name)
    past = times.counts[times.numbers <= _micros(at) + _DAY].sum() / times.total
    if filled < 0.9 or hint < 0 or times.numbers[-1] - times.numbers[0] < _DAY:
        return 0
    sample = evidence.sample.drop_nulls()
    rising = float((sample.tail(-1) >= sample.head(-1)).mean() or 0)  # type: ignore[arg-type]
    # Of two that are alike, a time shows more than a day, and the first column is likelier than the next.
    detail = 0.1 * (evidence.column.type is Type.TIMESTAMP) - 0.001 * evidence.column.position
    return float(filled + past + hint + 2 * abs(rising - 0.5) + detail)


def _times(evidence: Evidence, at: datetime) -> Tally:
    tally, kind = evidence.tally, evidence.column.type
    if kind in TEMPORAL:
        times = tally
    else:
        spelled = (
            tally.values.cast(pl.String)
            if kind in TIMELIKE
            else pl.Series([None] * len(tally), dtype=pl.String)
        )
        times = Tally.counted(pl.select(from_text(pl.lit(spelled), str(at.tzinfo))).to_series(), tally.counts)
    return times.where(
        (times.numbers > _micros(datetime(1800, 1, 1))) & (times.numbers < _micros(datetime(2200, 1, 1)))
    )


def _micros(at: datetime) -> float:
    return (at.replace(tzinfo=None) - _EPOCH) / timedelta(microseconds=1)
