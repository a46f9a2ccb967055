"""Kills Roost at seeded random points of its work, recovers as a user would, and checks what is left.

python -m benchmarks.crashes --kills 10000 --seed 1 --jobs 4 --rows benchmarks/results/crashes.jsonl

The same command continues a campaign that was stopped. It needs Linux, git and a working sandbox.
"""

import argparse
import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from functools import cache, partial
from pathlib import Path

from benchmarks.crashes import approvals, proposals, staged, turn, undo
from benchmarks.crashes.process import adopt_orphans, end_descendants
from benchmarks.crashes.trial import PATIENCE, Bench, Trial
from tests.support.endpoint import ScriptedEndpoint

SCENARIOS = {"turn": turn, "undo": undo, "staged": staged, "proposals": proposals, "approvals": approvals}
# One round after another, and then again.
ORDER = "turn undo staged proposals approvals undo approvals undo proposals undo".split()
ROUND = 25  # kills to a row
CHECKOUT = Path(__file__).parents[2]


@cache
def bench():
    def give_up(*_):
        raise TimeoutError("the trial hangs")

    adopt_orphans()
    signal.signal(signal.SIGALRM, give_up)
    return Bench(ScriptedEndpoint())


def run_trial(scenario, seed, kills, points=None):
    """Where its kills landed, and its failure if any, whose folder is kept."""
    root = Path(tempfile.mkdtemp(prefix="roost-crash-")).resolve()
    trial = Trial(root, bench(), seed, kills, points)
    signal.alarm(2 * PATIENCE)
    try:
        SCENARIOS[scenario].play(trial)
        trial.check()
    except Exception as error:
        end_descendants()
        print(f"{scenario} trial {seed} failed, in {root}\n{traceback.format_exc()}", flush=True)
        why = f"{type(error).__name__}: {error}"
        for path in (root, CHECKOUT, sys.prefix, sys.base_prefix):
            why = why.replace(str(path), "...")
        failure = {
            "trial": seed,
            "why": why[:300],
            "folder": root.name,
            "kills": kills,
            "points": trial.points,
        }
        return trial.landed, failure
    finally:
        signal.alarm(0)
    shutil.rmtree(root)
    return trial.landed, None


def run_round(stamp, plan):
    number, scenario, kills = plan
    landed, failures, began = Counter(), [], sum(os.times()[:4])
    for trial in range(4 * kills + 10):  # it must end even if nothing can be killed
        if landed.total() >= kills:
            break
        places, failure = run_trial(scenario, f"{stamp['seed']}.{number}.{trial}", kills - landed.total())
        landed += places
        failures += [failure] if failure else []
    cpu = round(sum(os.times()[:4]) - began, 2)
    return {
        "round": number,
        "scenario": scenario,
        **stamp,
        "cpu": cpu,
        "landed": landed,
        "failures": failures,
    }


def plan(kills, order):
    size = max(1, min(ROUND, kills // len(order)))
    starts = enumerate(range(0, kills, size))
    return [(number, order[number % len(order)], min(size, kills - start)) for number, start in starts]


def summarise(rows):
    """Prints the spread, and returns the number of kills and of failures."""
    for scenario in SCENARIOS:
        own = [row for row in rows if row["scenario"] == scenario]
        if landed := sum((Counter(row["landed"]) for row in own), Counter()):
            cpu = sum(row["cpu"] for row in own) / landed.total()
            print(f"{scenario}: {landed.total()} kills, {cpu:.2f} CPU-seconds each")
            print(*(f"{count:8}  {place}" for place, count in sorted(landed.items())), sep="\n")
    failures = [failure for row in rows for failure in row["failures"]]
    for failure in failures:
        print(f"--replay {failure['trial']}: {failure['why']}")
    kills = sum(sum(row["landed"].values()) for row in rows)
    commits = ", ".join(sorted({row["commit"] for row in rows}))
    cpu = sum(row["cpu"] for row in rows)
    print(f"{kills} kills, {len(failures)} failed, {cpu:.0f} CPU-seconds ({commits})")
    return kills, len(failures)


def replay(rows, seed):
    for row in rows:
        for failure in row["failures"]:
            if failure["trial"] == seed:
                landed, again = run_trial(row["scenario"], seed, failure["kills"], failure["points"])
                print(dict(landed), "It failed again." if again else "It passed; a kill's timing can vary.")
                return bool(again)
    return f"--rows holds no failed trial {seed} of this --seed."


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=ORDER)
    parser.add_argument("--rows", default=os.devnull, help="a file that gets one JSON line a round")
    parser.add_argument("--replay", metavar="TRIAL", help="repeat a failed trial from --rows")
    args = parser.parse_args()
    describe = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    commit = subprocess.run(describe, cwd=CHECKOUT, capture_output=True, text=True, check=False).stdout
    with open(args.rows, "a+") as file:
        file.seek(0)
        rows = [row for row in map(json.loads, file) if row["seed"] == args.seed]
        if args.replay:
            return replay(rows, args.replay)
        done = {(row["round"], row["scenario"]) for row in rows}
        rounds = [each for each in plan(args.kills, args.only) if each[:2] not in done]
        work = partial(run_round, {"seed": args.seed, "commit": commit.strip()})
        with multiprocessing.get_context("fork").Pool(args.jobs) as pool:
            for row in pool.imap_unordered(work, rounds):
                print(json.dumps(row, separators=(",", ":")), file=file, flush=True)
                rows.append(row)
    kills, failures = summarise(rows)
    return bool(failures) or kills < args.kills


if __name__ == "__main__":
    sys.exit(main())
