"""Unusual signals in plain words: one sentence for each cause, and none for what follows from it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from dqkit.core.causes import Cause
from dqkit.core.durations import format_duration
from dqkit.core.numbers import format_share, plural
from dqkit.rules.signals.catalogue import COPIES, REPEATS, ROWS, SIGNALS, signal_of
from dqkit.rules.signals.limits import Limits, SignalLayout
from dqkit.thresholds import Verdict
from dqkit.thresholds.learning.robust import Flags, Floats, Ints

_MOST_NAMED, _MOST_PAIRED = 3, 12
_RANKS = {name: rank for rank, name in enumerate(SIGNALS)}
_VERBS = {"is": "are", "has": "have", "its": "their"} | {
    verb: verb.removesuffix("s") for verb in ("holds", "breaks", "falls", "ends")
}
_VERBS["reaches"] = "reach"
_RATIOS = {
    0.001: "a thousandth of", 0.01: "a hundredth of", 0.1: "a tenth of", 0.5: "half",
    2: "twice", 10: "ten times", 100: "a hundred times", 1_000: "a thousand times",
}  # fmt: skip


@dataclass(frozen=True)
class Scene:
    """`twin` names the period whose rows are here again, as the `stale` signals show."""

    layout: SignalLayout
    now: Floats
    limits: Limits
    volume: Verdict
    twin: str = ""
    stale: Flags | None = None

    def describe(self, marks: Ints) -> list[Cause]:
        """A sentence for each cause of the marked signals, the weightiest first."""
        keys, now = self.layout.keys, self.now
        marked = {keys[place]: place for place in np.flatnonzero(marks).tolist()}
        if not marked:
            return []
        stale = [key for key, place in marked.items() if self.stale is not None and self.stale[place]]
        if ROWS in stale:
            return [Cause(f"the rows are those of {self.twin}, loaded again", "stale")]
        if COPIES in marked:
            copies = int(now[marked[COPIES]])
            words = f"{_part(1 - 1 / copies)} of the rows are exact repeats: each is there {_times(copies)}"
            return [Cause(words, "repeats")]
        by_column: dict[str, list[int]] = {}
        for (column, name), place in marked.items():
            follows = ROWS in marked and self._only_by_fewer_rows(place)
            if column is not None and (column, name) not in stale and signal_of(name).says and not follows:
                by_column.setdefault(column, []).append(place)
        said = [self._cause([marked[REPEATS]])] if REPEATS in marked else []
        if stale:
            names = tuple(str(name) for name, _ in stale)
            said.append(Cause(f"{_listed(names)} did not change since {self.twin}", "stale", names))
        said += self._swaps(by_column)
        leads = [min(places, key=self._rank) for places in by_column.values()]
        volume = [Cause(self._volume(), self._way())] if ROWS in marked else []
        if gone := [place for place in leads if self._is_gone(place)]:
            # The rest of the table takes a new mix when a segment leaves it.
            largest = max(gone, key=lambda place: self.limits.usual[place])
            others = [place for place in leads if self.layout.dirt[place]]
            lost = self._cause([largest])
            lost = lost._replace(text=", and ".join(each.text for each in (lost, *volume)))
            return [*said, lost, *self._together(others)]
        return [*volume, *said, *self._together(sorted(leads, key=lambda place: -marks[place]))]

    def _only_by_fewer_rows(self, place: int) -> bool:
        """The commonest value has a larger share of a short load, though it has no more rows."""
        rows, usual_rows = self.now[self.layout.place[ROWS]], self.volume.expected or 0
        no_more = self.now[place] * rows <= 1.5 * self.limits.usual[place] * usual_rows
        return bool(self.layout.commonest[place] and self.now[place] < 1 and no_more)

    def _way(self) -> str:
        rows = self.now[self.layout.place[ROWS]]
        return "more" if rows > (self.volume.expected or 0) else "fewer" if rows else "empty"

    def _cause(self, places: Sequence[int]) -> Cause:
        keys, words = [self.layout.keys[place] for place in places], self._sentence(places)
        columns, name = tuple(column for column, _ in keys if column is not None), keys[0][1]
        return (
            Cause(words, "segment", columns, (name[1:],)) if name[0] == "=" else Cause(words, name, columns)
        )

    def _volume(self) -> str:
        rows, expected = int(self.now[self.layout.place[ROWS]]), self.volume.expected or 0
        if not rows:
            return f"no rows arrived (usually about {round(expected):,})"
        if expected < 1:
            return f"{plural(rows, 'row')} arrived, where none are usual"
        return f"{plural(rows, 'row')} arrived, {_ratio(rows / expected)} the usual {round(expected):,}"

    def _rank(self, place: int) -> tuple[float, float]:
        """The catalogue's order, but for signals that are the cause whatever else they move."""
        name, move = self.layout.keys[place][1], self.now[place] - self.limits.usual[place]
        if self._is_gone(place):
            has_fewer_rows = self.now[self.layout.place[ROWS]] < 0.9 * (self.volume.expected or 0)
            return _RANKS["placeholder"] + (0.25 if has_fewer_rows else 0.75), move
        if name == "commonest" and self.now[place] == 1:
            return _RANKS["placeholder"] + 0.5, 0
        if name == "newest" and abs(move) > 1.5 * abs(self._move_of("lag", place)):
            return _RANKS["lag"] - 0.5, 0
        return _RANKS["=" if self.layout.segment[place] else name], move

    def _move_of(self, name: str, beside: int) -> float:
        place = self.layout.sibling(name)[beside]
        return float(self.now[place] - self.limits.usual[place])

    def _is_gone(self, place: int) -> bool:
        """A segment whose rows are still there under other values has only changed."""
        if not self.layout.segment[place] or self.now[place]:
            return False
        share, others = self.limits.usual[[place, self.layout.sibling("other")[place]]]
        return bool(self._move_of("other", place) < share / 2 + others * share / max(1 - share, 1e-9))

    def _swaps(self, by_column: dict[str, list[int]]) -> Iterator[Cause]:
        """Takes the columns that it names out of `by_column`."""
        for pair in combinations(list(by_column)[:_MOST_PAIRED], 2):
            if by_column.keys() >= set(pair) and all(
                self._fits(by_column[a], b) for a, b in (pair, pair[::-1])
            ):
                del by_column[pair[0]], by_column[pair[1]]
                yield Cause(f"{pair[0]} and {pair[1]} look swapped", "swapped", pair)

    def _fits(self, unusual: Sequence[int], other: str) -> bool:
        """Whether a column's values, some unusual ones among them, would all be usual in the other."""
        keys, places, limits = self.layout.keys, self.layout.place, self.limits
        there = {
            place: places[other, name]
            for place, (column, name) in enumerate(keys)
            if column == keys[unusual[0]][0] and (other, name) in places and name not in ("other", "format")
        }
        misfits = (
            self.now[at] < limits.low[to] or self.now[at] > limits.high[to] for at, to in there.items()
        )
        nearer = (
            3 * abs(self.now[at] - limits.usual[there[at]]) < abs(self.now[at] - limits.usual[at])
            for at in unusual
            if at in there
        )
        # Two columns of labels of one shape differ only in their values.
        segments = [at for at in unusual if self.layout.segment[at]]
        replaced = len(segments) > 1 and not any(self.now[segments]) and not self._is_gone(segments[0])
        return (replaced or any(nearer)) and not any(misfits)

    def _together(self, leads: Sequence[int]) -> list[Cause]:
        """Columns that moved alike share a sentence."""
        groups: list[list[int]] = []
        for place in leads:
            alike = (group for group in groups if self._moved_alike(group[0], place))
            if group := next(alike, None):
                group.append(place)
            else:
                groups.append([place])
        return list(map(self._cause, sorted(groups, key=len, reverse=True)))

    def _moved_alike(self, one: int, other: int) -> bool:
        moves = self.now[[one, other]] - self.limits.usual[[one, other]]
        same = self.layout.keys[one][1] == self.layout.keys[other][1] and not self.layout.segment[one]
        return same and math.isclose(*moves, rel_tol=0.1)

    def _sentence(self, places: Sequence[int]) -> str:
        column, name = self.layout.keys[places[0]]
        now, usual = self.now[places[0]], self.limits.usual[places[0]]
        if self._is_gone(places[0]):
            return f"{column} = {name[1:]} is gone (usually {_percent(usual)} of rows)"
        signal = signal_of(name)
        words = _VERBS if places[1:] else {verb: verb for verb in _VERBS}
        if signal.scale == "share":
            figures = {"now": _percent(now), "usual": _percent(usual), "part": _part(now), "value": name[1:]}
        elif signal.scale == "log":
            figures = {"ratio": _ratio(math.exp(min(now - usual, 700)))}
        else:
            hours = abs(now - usual)
            shift = format_duration(3_600 * (round(hours) if hours < 48 else 24 * round(hours / 24)))
            figures = {"shift": f"{shift} {'later' if now > usual else 'earlier'}"}
        names = "" if column is None else _listed([str(self.layout.keys[place][0]) for place in places]) + " "
        return names + signal.says.format_map(words | figures).replace("in 100% of rows", "in every row")


def _listed(names: Sequence[str]) -> str:
    if names[_MOST_NAMED + 1 :]:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED:,} more columns"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _percent(share: float) -> str:
    return format_share(round(share, 2) if 0.02 < share < 0.98 else round(share, 4))


def _part(share: float) -> str:
    return "half" if abs(share - 0.5) < 0.01 else _percent(share)


def _times(copies: int) -> str:
    return "twice" if copies == 2 else f"{copies:,} times"


def _ratio(ratio: float) -> str:
    for round_one, words in _RATIOS.items():
        if math.isclose(ratio, round_one, rel_tol=0.05 if round_one in (0.5, 2) else 0.15):
            return words
    return f"{format_share(float(f'{ratio:.2g}'))} of" if ratio < 1 else f"{float(f'{ratio:.2g}'):,g} times"
