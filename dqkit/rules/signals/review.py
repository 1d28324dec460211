"""One period's signals against those before it: what is unusual, how badly, and what history keeps."""

import math
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from dqkit.core.causes import in_a_line
from dqkit.core.numbers import Unit, plural
from dqkit.core.periods import Cycle, name_period
from dqkit.core.status import Status
from dqkit.rules.signals.catalogue import COPIES, REPEATS, ROWS, Digest
from dqkit.rules.signals.limits import LEAST_PERIODS, Limits, SignalLayout, layout_of, learn
from dqkit.rules.signals.record import PERIODS_OF_DOUBT, Earlier, PeriodFlag, Record, record_of
from dqkit.rules.signals.wording import Scene
from dqkit.rules.stateful import Review
from dqkit.thresholds import Dynamic, Past, Verdict
from dqkit.thresholds.base import PERIODS_TO_ACCEPT
from dqkit.thresholds.learning.robust import Flags, Floats, Ints

_DEPTHS: dict[Cycle, int] = {"1h": 336, "1d": 120, "1w": 104, "1mo": 60}
_LEAST_HOURS = 48
# A holiday can take a quarter of the rows. Only a count that hardly ever moves is held closer than that.
_LEAST_VOLUME, _STEADY_VOLUME = math.log(1.35), 12
_MARKS = {Status.WARNING: PeriodFlag.WARNING, Status.CRITICAL: PeriodFlag.CRITICAL}


def review(digest: Digest, past: Past, band: Dynamic, takes_levels: bool) -> Review:
    """The values of `past` are records. Each signal has its own standing, so a broken one hides no other."""
    first = past.index(band.earliest_needed(past.period, past.every))
    records: Any = past.values[first:]
    past = replace(past, times=past.times[first:], values=())
    layout, now = layout_of(tuple(digest)), np.array(list(digest.values()), float)
    marks = np.zeros(len(now), np.int64)
    needed = _LEAST_HOURS if past.every == "1h" else LEAST_PERIODS
    if len(records) < needed:
        said = f"Learning, with {plural(len(records), 'period')} of history of the {needed} it needs"
        return Review(0, said, record_of(layout, digest, marks), Status.LEARNING)
    volume = _volume(int(now[layout.place[ROWS]]), Earlier.of_rows(records), past, band)
    earlier = Earlier.of(records[-_DEPTHS[past.every] :], layout)
    now, earlier = _on_own_clock(layout, now, earlier, past)
    usable = earlier.usable()
    limits = learn(layout, earlier.values, usable, now, band.width)
    marks = _marks(layout, now, limits)
    marks[layout.place[ROWS]] = _MARKS.get(volume.status, PeriodFlag.USUAL)
    scene = Scene(layout, now, limits, volume)

    usual = np.where(usable, earlier.values, np.nan)
    twin, stale = _loaded_before(layout, now, usual, earlier.values)
    marks[stale] = PeriodFlag.CRITICAL
    if twin:
        scene = replace(scene, twin=name_period(past.times[-twin], past.every), stale=stale)
    copies, repeats = layout.place[COPIES], layout.place.get(REPEATS, -1)
    # Where rows are mostly alike anyway, their few counts can all be even by chance.
    seen_before = limits.usual[repeats] > 0.5 and (usual[:, repeats] >= now[repeats]).any()
    if now[copies] > 1 and 1 - now[repeats] < 0.7 * (1 - limits.usual[repeats]) and not seen_before:
        marks[[copies, repeats]] = PeriodFlag.CRITICAL

    patience = PERIODS_TO_ACCEPT if takes_levels else math.inf
    waited = earlier.streaks() >= np.where(marks == PeriodFlag.WARNING, PERIODS_OF_DOUBT, patience)
    void = (layout.missing & (now == 1)) | (now[layout.place[ROWS]] == 0)
    marks[(marks > PeriodFlag.USUAL) & waited & ~void] = PeriodFlag.NEW_LEVEL
    return _concluded(scene, marks, record_of(layout, digest, marks))


def _concluded(scene: Scene, marks: Ints, record: Record) -> Review:
    taken = marks == PeriodFlag.NEW_LEVEL
    found, accepted = scene.describe(np.where(taken, 0, marks)), scene.describe(taken.astype(np.int64))
    status = Status.CRITICAL if PeriodFlag.CRITICAL in marks else Status.WARNING if found else Status.PASSED
    watched = len({column for column, _ in scene.layout.keys}) - 1
    rows = plural(int(scene.now[scene.layout.place[ROWS]]), "row")
    said = in_a_line(found) if found else f"Nothing unusual in {rows} and {plural(watched, 'column')}"
    said += f". Took a new level: {in_a_line(accepted)}" if accepted else ""
    unusual = (scene.layout.keys[place][0] for place in np.flatnonzero(marks * ~taken).tolist())
    columns = tuple(dict.fromkeys(filter(None, unusual)))
    return Review(len(found), said, record, status, tuple(found), columns, bool(accepted))


def _volume(rows: int, earlier: Earlier, past: Past, band: Dynamic) -> Verdict:
    """The row count has trends, weekdays and holidays, which the learned band knows about."""
    counts = earlier.values[:, 0].astype(int).tolist()
    marks, usable = earlier.marks[:, 0], earlier.usable()[:, 0]
    # The band has its own way with values that were only unusual.
    sound = usable | (marks == PeriodFlag.WARNING)
    if PeriodFlag.NEW_LEVEL in marks:
        sound[: np.argmax(usable)] = False
    times, values = list(compress(past.times, sound.tolist())), list(compress(counts, sound.tolist()))
    aside = [(past.times[at], counts[at]) for at in np.flatnonzero(marks == PeriodFlag.CRITICAL).tolist()]
    verdict = band.judge(rows, Unit.COUNT, None, replace(past, times=times, values=values, set_aside=aside))
    if not verdict.status.failed or not rows or not verdict.expected:
        return verdict
    end = verdict.low if rows < verdict.expected else verdict.high
    change, reach = (abs(math.log(max(each or 0, 0.5) / verdict.expected)) for each in (rows, end))
    worth_telling = change > min(band.width * _LEAST_VOLUME, _STEADY_VOLUME * reach)
    # More rows may be a good day's, and what repeats them is found by other signals.
    status = Status.WARNING if rows > verdict.expected else verdict.status
    return replace(verdict, status=status if worth_telling else Status.PASSED)


def _on_own_clock(layout: SignalLayout, now: Floats, earlier: Earlier, past: Past) -> tuple[Floats, Earlier]:
    """Times count from the start of their period."""
    times = [*past.times[-len(earlier.values) :], past.period]
    starts = np.array([each.toordinal() * 24 + each.hour for each in times]) - 719_163 * 24
    shifted = np.vstack([earlier.values, now]) - starts[:, None] * layout.timed
    return shifted[-1], Earlier(shifted[:-1], earlier.marks)


def _marks(layout: SignalLayout, now: Floats, limits: Limits) -> Ints:
    unusual = (now < limits.low) | (now > limits.high)
    far = (now < limits.critical_low) | (now > limits.critical_high) | (layout.missing & (now == 1))
    far &= ~layout.mix | (now == 0) | (now == 1)
    return np.select(
        [limits.unheard_of | (unusual & far), unusual], [PeriodFlag.CRITICAL, PeriodFlag.WARNING]
    )


def _loaded_before(layout: SignalLayout, now: Floats, usual: Floats, earlier: Floats) -> tuple[int, Flags]:
    """How many periods ago these rows, or some of their columns, were there, and which signals tell.

    Only a signal that hardly ever has the same value twice can tell.
    """
    rows, stale = layout.place[ROWS], np.zeros(len(now), bool)
    alike = [ago for ago in range(1, LEAST_PERIODS + 1) if earlier[-ago, rows] == now[rows] >= 5]
    if not alike:
        return 0, stale
    known = (usual == usual).sum(axis=0)
    ties = (np.diff(np.sort(usual, axis=0), axis=0) == 0).sum(axis=0)
    telling = layout.judged & ~layout.timed & (now == now) & (known >= LEAST_PERIODS) & (ties <= known / 5)
    for ago in alike:
        same = telling & (earlier[-ago] == now)
        if same.sum() >= max(2, 0.75 * telling.sum()):
            return ago, ~stale
    varied = (now[layout.sibling("commonest")] < 0.3) & (now[rows] >= 20)
    stale = telling & (earlier[-1] == now) & layout.size & (ties == 0) & varied & (alike[0] == 1)
    return int(stale.any()), stale
