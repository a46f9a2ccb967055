"""Markdown tables of medians, over the valid samples of the last commit that a results file holds."""

import json
from collections import Counter
from statistics import median

from benchmarks.peers.harness import NAMES, settings

# A heading, the mode and figure, its decimals, the peer that it is held against, and the target.
COLUMNS = [
    ("First request, ms", "start", "first_ms", 0, "codex", 0.5),
    ("Step, ms", "steps50", "step_ms", 1, "pi", 0.2),
    ("Step 500, ms", "steps500", "last_steps_ms", 1, "pi", 0.15),
    ("Peak MiB", "start", "peak_mib", 0, "pi", 0.4),
    ("First request, bytes", "start", "first_bytes", 0, None, 5000),
    ("Idle MiB", "idle", "last_mib", 0, None, 50),
]
CALL_TARGETS = {"git status": 3, "ripgrep": 1.5}
OURS = ["roost", "roost-yes"]


def report(path):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    rows = [row for row in rows if row["commit"] == rows[-1]["commit"]]
    valid, loads = [row for row in rows if not row["faults"]], [row["load"] for row in rows]
    print(f"Roost at `{rows[-1]['commit']}`; {len(valid)} valid samples; load {min(loads)} to {max(loads)}.")
    # Codex waits 2 s for an MCP server on its way out, so the turn is also shown without anyone's exit.
    turns = _turns(valid, "wall_ms", "exit"), _turns(valid, "last_ms", "the last request")
    for heading, *lines in (_steps(valid), *turns, _gaps(valid), _calls(valid)):
        if lines:
            print()
            for cells in (heading, ["---"] * len(heading), *lines):
                print("| " + " | ".join(cells) + " |")
    failed = Counter((row["harness"], row["mode"], *row["faults"]) for row in rows if row["faults"])
    for (name, mode, *faults), count in failed.items():
        print(f"\nNot counted: {count} of {name} in {mode} ({'; '.join(faults)}).")


def _where(rows, **wanted):
    return [row for row in rows if wanted.items() <= row.items()]


def _median(rows, figure, **wanted):
    values = [row[figure] for row in _where(rows, **wanted)]
    return median(values) if values else None


def _number(value, decimals=0):
    return "" if value is None else f"{value:,.{decimals}f}"


def _title(name):
    return settings(name)["title"]


def _verdict(value, target):
    return "" if value is None else ", met" if value <= target else ", **missed**"


def _steps(rows):
    yield ["", *(column[0] for column in COLUMNS), "Runs: start, step, step 500"]
    rows = [row for row in rows if row["mode"] in {column[1] for column in COLUMNS}]
    for name in NAMES:
        if own := _where(rows, harness=name):
            cells = [
                _number(_median(own, key, mode=mode), decimals) for _, mode, key, decimals, *_ in COLUMNS
            ]
            runs = ", ".join(str(len(_where(own, mode=mode))) for mode in ("start", "steps50", "steps500"))
            yield [f"{_title(name).split(',')[0]} {own[-1]['version']}", *cells, runs]
    ratios, targets = [], []
    for _, mode, figure, _, peer, target in COLUMNS:
        ours, theirs = (_median(rows, figure, mode=mode, harness=name) for name in ("roost", peer))
        if peer:
            ratio = ours / theirs if ours and theirs else None
            ratios.append(f"{ratio:.2f} × {_title(peer)}" if ratio else "")
            targets.append(f"{target} × {_title(peer)}{_verdict(ratio, target)}")
        else:
            ratios.append("")
            targets.append(f"{target:,}{_verdict(ours, target)}")
    if rows:
        yield ["Roost's ratio", *ratios, ""]
        yield ["Roost's target", *targets, ""]


def _cases(rows):
    return sorted({(row["files"], row["use"]) for row in _where(rows, mode="turn")})


def _turns(rows, figure, end):
    cases, walls = _cases(rows), {}
    yield [
        f"Working turn, ms from launch to {end}",
        *(f"{files:,} files, {use}" for files, use in cases),
        "Runs",
        "Protections",
    ]
    for name in NAMES:
        if own := _where(rows, mode="turn", harness=name):
            walls[name] = [_median(own, figure, files=files, use=use) for files, use in cases]
            runs = ", ".join(str(len(_where(own, files=files, use=use))) for files, use in cases)
            yield [_title(name), *map(_number, walls[name]), runs, ", ".join(own[-1]["protections"])]
    for ours, peer in ((a, b) for a in walls for b in walls if a in OURS and b not in OURS):
        ratios = [a / b if a and b else None for a, b in zip(walls[ours], walls[peer], strict=True)]
        cells = [_number(ratio, 2) + _verdict(ratio, 1) for ratio in ratios]
        yield [f"{_title(ours)} ÷ {_title(peer)} (target: under 1)", *cells, "", ""]


def _gaps(rows):
    calls = next((list(row["gaps_ms"]) for row in _where(rows, mode="turn")), [])
    yield ["Where the turn goes, ms", "Files", "Use", "launch", *calls, "exit", "CPU in all"]
    for files, use in _cases(rows):
        for name in NAMES:
            if own := _where(rows, mode="turn", harness=name, files=files, use=use):
                gaps = [median(row["gaps_ms"][call] for row in own) for call in calls]
                end = median(row["wall_ms"] - row["last_ms"] for row in own)
                times = [_median(own, "first_ms"), *gaps, end, _median(own, "cpu_ms")]
                yield [_title(name), f"{files:,}", use, *map(_number, times)]


def _calls(rows):
    yield ["Call", "By", "Files", "ms", "Alone, ms", "Ratio", "Target", "Runs"]
    for call, name, files in sorted({(r["call"], r["harness"], r["files"]) for r in rows if "call" in r}):
        own = _where(rows, call=call, harness=name, files=files)
        ours, theirs, against = _median(own, "call_ms"), _median(own, "against_ms"), own[0]["against"]
        ratio, target = ours / theirs, CALL_TARGETS[against]
        verdict = [f"{ratio:.2f} × {against}", f"{target} ×{_verdict(ratio, target)}"]
        yield [call, _title(name), f"{files:,}", _number(ours), _number(theirs), *verdict, str(len(own))]
