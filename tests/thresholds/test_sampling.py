"""Bands that follow the number of rows, and that can always fail."""

from dataclasses import replace

import numpy as np
import pytest

import dqkit as dq
from dqkit.core.numbers import Unit
from tests.thresholds.histories import judge, past_of


def status(values, usual_rows, value, rows, unit):
    past = replace(past_of(values), rows=[usual_rows] * len(values))
    return dq.Dynamic().judge(value, unit, rows, past).status


def test_a_share_of_few_rows_has_room_for_chance():
    shares = (np.random.default_rng(0).binomial(5_000, 0.1, 60) / 5_000).tolist()
    # Three or more of ten is a 7% chance at this rate.
    assert [status(shares, 5_000, 0.3, rows, Unit.SHARE) for rows in (10, 5_000)] == ["passed", "critical"]
    assert status(shares, 5_000, 1.0, 10, Unit.SHARE) == "critical"


def test_a_mean_of_few_rows_has_room_for_chance():
    means = np.random.default_rng(0).normal(50, 1, 60).tolist()
    assert [status(means, 2_500, 70, rows, Unit.NUMBER) for rows in (25, 2_500)] == ["passed", "critical"]


def test_zero_is_critical_for_a_noisy_count():
    assert (
        judge(dq.Dynamic(), [40, 300, 90, 520, 150, 60, 240, 35, 410, 120, 700] * 5, 0).status == "critical"
    )


@pytest.mark.parametrize("seed", range(20))
def test_no_noise_excuses_an_empty_load_or_an_all_missing_column(seed):
    random = np.random.default_rng(seed)
    length = int(random.integers(8, 380))
    counts = (20 + random.lognormal(5, random.uniform(0.1, 2), length)).round().tolist()
    shares = (0.9 * random.beta(random.uniform(0.3, 5), 2, length)).tolist()
    assert judge(dq.Dynamic(), counts, 0).status == "critical"
    assert status(shares, 500, 1.0, 500, Unit.SHARE) == "critical"


def test_a_double_or_half_load_shows_in_a_count_that_stays_clear_of_them():
    counts = (1_000 * np.random.default_rng(3).lognormal(0, 0.15, 150)).round().tolist()
    failed = [judge(dq.Dynamic(), counts, value).status.failed for value in (500, 750, 1_400, 2_000)]
    assert failed == [True, False, False, True]
