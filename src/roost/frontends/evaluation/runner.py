"""Runs the trials that have no result yet, and shows how far it is."""

import asyncio
import sys
import time
from collections.abc import Sequence

from roost.console.text import one_line
from roost.frontends.evaluation.results import Result, Results
from roost.frontends.evaluation.suite import Task
from roost.frontends.evaluation.trial import Variant, run_trial
from roost.frontends.printer import DIM, RED, progress
from roost.frontends.streams import write
from roost.settings.config import Config

_BAR_CELLS = 24


async def run_suite(
    config: Config, tasks: Sequence[Task], variant: Variant, results: Results, repeats: int = 1, jobs: int = 1
) -> list[Result]:
    stored = {
        (row.task, row.digest, row.repeat): row for row in results.read() if row.variant == variant.name
    }
    trials = [(task, repeat) for repeat in range(1, repeats + 1) for task in tasks]
    rows = [stored[key] for task, repeat in trials if (key := (task.name, task.digest, repeat)) in stored]
    pending = iter([(task, n) for task, n in trials if (task.name, task.digest, n) not in stored])
    bar = _Bar(rows, len(trials))

    async def work() -> None:
        for task, repeat in pending:
            result, events = await run_trial(config, task, variant, repeat)
            results.add(result, events)
            rows.append(result)
            bar.report(result)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(jobs, len(trials))):
                group.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    finally:
        bar.erase()
    return sorted(rows, key=lambda row: (row.task, row.repeat))


class _Bar:
    """A line for each finished trial and, on a terminal, a bar below them."""

    def __init__(self, rows: Sequence[Result], total: int) -> None:
        self._rows, self._total = rows, total
        self._resumed, self._started = len(rows), time.monotonic()
        if rows:
            progress(f"{len(rows)} of {total} trials are done already.")
        self._draw()

    def report(self, result: Result) -> None:
        self.erase()
        verdict, colour = ("pass", DIM) if result.passed else ("FAIL", RED)
        count = f"{len(self._rows)}/{self._total}"
        progress(f"{count} {verdict} {one_line(result.task)} ({result.seconds:.0f} s)", colour)
        self._draw()

    def erase(self) -> None:
        if sys.stderr.isatty():
            write(sys.stderr, "\r\x1b[K")

    def _draw(self) -> None:
        if not sys.stderr.isatty():
            return
        done = len(self._rows)
        cells = ("█" * (_BAR_CELLS * done // self._total)).ljust(_BAR_CELLS, "░")
        line = f"{cells} {done}/{self._total} · {sum(row.passed for row in self._rows)} passed"
        if done > self._resumed:
            each = (time.monotonic() - self._started) / (done - self._resumed)
            line += f" · about {round(each * (self._total - done) / 60)} min left"
        write(sys.stderr, line)
