"""Roost beside pi, Codex and OpenCode, against a model that answers at once. Needs x86-64 Linux and root.

    export PEERS=FOLDER     (not a temporary one, which Codex refuses as a home)
    benchmarks/peers/install.sh
    python -m benchmarks.peers run
    python -m benchmarks.peers report

The harnesses take turns in a network namespace with only loopback, each with a scratch home.
"""

import argparse
import fcntl
import functools
import itertools
import json
import os
import subprocess
from pathlib import Path

from benchmarks.peers import ratios, steps, turn
from benchmarks.peers.harness import HERE, NAMES, Harness, settings
from benchmarks.peers.model import serving
from benchmarks.peers.processes import isolate
from benchmarks.peers.report import report
from benchmarks.peers.repository import Repository

BARE_MODES = [*steps.STEPS, "idle"]
MODES = [*BARE_MODES, "turn", "command", "search"]
WARM_UP_FILES = 40


def samples(mode, harness, repositories):
    if mode in steps.STEPS:
        yield steps.steps(harness, steps.STEPS[mode])
    elif mode == "idle":
        yield steps.idle(harness)
    elif mode == "turn":
        for repository in repositories:
            yield from turn.turns(harness, repository)
        yield turn.after_thinking(harness, repositories[-1])
    elif mode == "command":
        for thinking in (0, 1):
            yield from ratios.first_command(harness, repositories[-1], thinking)
    else:
        yield from ratios.searches(harness, repositories[-1])


def commit_of(roost):
    """As `install.sh` noted it, or of the checkout that holds the command."""
    if (noted := roost.parent.parent / "commit").exists():
        return noted.read_text().strip()
    describe = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    return subprocess.check_output(describe, cwd=roost.parent, text=True).strip()


def run(options, server):
    @functools.cache
    def warmed(name, bare):
        folder = options.scratch / f"{name}-{'bare' if bare else 'turn'}"
        harness = Harness(name, folder, server, peers=options.peers, roost=options.roost)
        version = harness.version()
        elsewhere = None if bare else Repository(options.scratch / "warm-up", WARM_UP_FILES)
        if faults := steps.prepare(harness) if bare else turn.prepare(harness, elsewhere):
            raise SystemExit(f"{name} failed its warm-up: {'; '.join(faults)}. See {folder}.")
        os.sync()
        return harness, version

    sizes = sorted(options.files) if set(options.modes) - set(BARE_MODES) else []
    repositories, commit = [Repository(options.scratch, size) for size in sizes], commit_of(options.roost)
    for number, mode, name in itertools.product(range(options.rounds), options.modes, options.harnesses):
        own = settings(name)
        if mode not in own["modes"] or number >= own.get("most_rounds", {}).get(mode, options.rounds):
            continue
        harness, version = warmed(name, mode in BARE_MODES)
        for sample in samples(mode, harness, repositories):
            row = {"harness": name, "version": version, "mode": mode, **sample, "commit": commit}
            row |= {"load": os.getloadavg()[0], "cores": os.cpu_count()}
            line = json.dumps(json.loads(json.dumps(row), parse_float=lambda text: round(float(text), 2)))
            with options.results.open("a") as results:
                print(line, file=results)
            print(line, flush=True)
            os.sync()  # or the next harness would wait for this one's writes


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("action", choices=["run", "report"])
    add("--harnesses", nargs="+", choices=NAMES, default=NAMES)
    add("--modes", nargs="+", choices=MODES, default=MODES)
    add("--files", nargs="+", type=int, default=[5000, 50_000], help="`command` and `search` use the largest")
    add("--rounds", type=int, default=5)
    add("--results", type=Path, default=HERE.parent / "results/peers.jsonl", help="rows are appended to it")
    add("--roost", type=Path, help="the command to measure; by default the one in $PEERS")
    add("--scratch", type=Path, help="for the homes and repositories; by default $PEERS/_scratch")
    options = parser.parse_args()
    if options.action == "report":
        if not options.results.exists():
            parser.error(f"{options.results} does not exist. Use `run` first.")
        return report(options.results)
    options.peers = Path(os.environ.get("PEERS", "")).resolve()
    if not (options.peers / "_search").exists():
        parser.error("Set PEERS to a folder, and run benchmarks/peers/install.sh.")
    if min(options.files) < WARM_UP_FILES:
        parser.error(f"A repository has at least {WARM_UP_FILES} files.")
    options.roost = (options.roost or options.peers / "roost/bin/roost").absolute()
    options.scratch = (options.scratch or options.peers / "_scratch").resolve()
    options.scratch.mkdir(parents=True, exist_ok=True)
    isolate()
    with (options.scratch / "lock").open("w") as lock, serving() as server:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            parser.error(f"Another run is using {options.scratch}. Wait, or give --scratch.")
        return run(options, server)


if __name__ == "__main__":
    main()
