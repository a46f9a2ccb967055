"""Success rates and their 95% intervals. The task is the unit: repeats of one are not independent."""

from collections import defaultdict
from collections.abc import Sequence
from math import comb, sqrt
from statistics import NormalDist, fmean

from msgspec import Struct

from roost.frontends.evaluation.results import Result

_Z = NormalDist().inv_cdf(0.975)


class Score(Struct, frozen=True):
    variant: str
    passed: int
    trials: int
    success: float
    interval: tuple[float, float]
    steps: float  # this and the rest are means per trial
    input_tokens: float
    output_tokens: float
    cost_usd: float | None
    seconds: float


class Comparison(Struct, frozen=True):
    """The first variant against the second, on the tasks that both ran."""

    tasks: int
    better: int
    worse: int
    difference: float
    interval: tuple[float, float]
    ratio: float | None
    p_value: float


def score(rows: Sequence[Result]) -> Score:
    rates = _rates(rows)
    costs = [row.cost_usd for row in rows if row.cost_usd is not None]
    return Score(
        variant=rows[0].variant,
        passed=sum(row.passed for row in rows),
        trials=len(rows),
        success=fmean(rates.values()),
        interval=wilson(fmean(rates.values()), len(rates)),
        steps=fmean(row.steps for row in rows),
        input_tokens=fmean(row.input_tokens for row in rows),
        output_tokens=fmean(row.output_tokens for row in rows),
        cost_usd=fmean(costs) if len(costs) == len(rows) else None,
        seconds=fmean(row.seconds for row in rows),
    )


def compare(first: Sequence[Result], second: Sequence[Result]) -> Comparison:
    ours, theirs = _rates(first), _rates(second)
    pairs = [(ours[task], theirs[task]) for task in ours if task in theirs]
    gains = [one - other for one, other in pairs]
    better, worse = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    baseline = sum(other for _, other in pairs)
    return Comparison(
        tasks=len(pairs),
        better=better,
        worse=worse,
        difference=fmean(gains),
        interval=agresti_min(gains),
        ratio=sum(one for one, _ in pairs) / baseline if baseline else None,
        p_value=sign_test(better, worse),
    )


def wilson(rate: float, count: int) -> tuple[float, float]:
    weight = _Z**2 / count
    centre = (rate + weight / 2) / (1 + weight)
    half = sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return max(0.0, centre - half), min(1.0, centre + half)


def agresti_min(gains: Sequence[float]) -> tuple[float, float]:
    """For paired rates: each of the four outcomes gets half an observation, which small suites need."""
    count = len(gains) + 2
    mean = sum(gains) / count
    half = _Z * sqrt(((sum(gain**2 for gain in gains) + 1) / count - mean**2) / count)
    return max(-1.0, mean - half), min(1.0, mean + half)


def sign_test(better: int, worse: int) -> float:
    """Exact and two-sided. With one repeat it is McNemar's test."""
    tail = sum(comb(better + worse, k) for k in range(min(better, worse) + 1))
    return min(1.0, 2 * tail / (1 << (better + worse)))


def _rates(rows: Sequence[Result]) -> dict[str, float]:
    by_task = defaultdict(list)
    for row in rows:
        by_task[row.task].append(row.passed)
    return {task: fmean(passes) for task, passes in by_task.items()}
