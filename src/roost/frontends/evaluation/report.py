"""The results of one or two variants, as tables and as data."""

from collections.abc import Sequence

from roost.console.common import table
from roost.frontends.evaluation.results import Result
from roost.frontends.evaluation.scores import Comparison, Score, compare, score

Sides = Sequence[Sequence[Result]]


def summary(sides: Sides) -> dict[str, object]:
    return {"scores": list(map(score, sides)), "comparison": compare(*sides) if len(sides) == 2 else None}


def task_table(sides: Sides) -> str:
    names = ["A", "B"] if len(sides) == 2 else ["result"]
    rows = []
    for task in dict.fromkeys(row.task for row in sides[0]):
        trials = [[row for row in side if row.task == task] for side in sides]
        row = {"task": task, **dict(zip(names, map(_verdict, trials), strict=True))}
        rows.append(row if len(sides) == 2 else row | _effort(score(trials[0])))
    return table(rows, list(rows[0]))


def score_table(sides: Sides) -> str:
    rows = [
        {
            "variant": f"{letter}: {one.variant}" if len(sides) == 2 else one.variant,
            "passed": f"{one.passed}/{one.trials}",
            "success (95%)": f"{one.success:.0%} ({one.interval[0]:.0%} to {one.interval[1]:.0%})",
            **_effort(one),
        }
        for letter, one in zip("AB", map(score, sides), strict=False)
    ]
    text = table(rows, list(rows[0])) + "\nSteps, tokens, cost and time are means per trial."
    return f"{text}\n\n{_sentence(compare(*sides))}" if len(sides) == 2 else text


def _verdict(trials: Sequence[Result]) -> str:
    if len(trials) == 1:
        return "pass" if trials[0].passed else "FAIL"
    return f"{sum(row.passed for row in trials)}/{len(trials)}"


def _effort(one: Score) -> dict[str, str]:
    return {
        "steps": f"{one.steps:.1f}",
        "tokens": f"{one.input_tokens + one.output_tokens:,.0f}",
        "cost": "unknown" if one.cost_usd is None else f"${one.cost_usd:.4f}",
        "time": f"{one.seconds:.1f} s",
    }


def _sentence(paired: Comparison) -> str:
    low, high = (100 * end for end in paired.interval)
    ratio = "" if paired.ratio is None else f", {paired.ratio:.2f} × B's successes"
    return (
        f"A did better on {paired.better} and worse on {paired.worse} of {paired.tasks} tasks: "
        f"{100 * paired.difference:+.0f} points (95%: {low:+.0f} to {high:+.0f}){ratio}, "
        f"p = {paired.p_value:.3f}."
    )
