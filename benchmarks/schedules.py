"""What 500 schedules, or agents, cost against 50: `python -m benchmarks.schedules [ROUNDS]`.

Goes through the HTTP API of a real daemon, with a fresh home each time. Ten times the cost is in proportion.
Each agent has a heartbeat, and one in 50 a watched folder. The figures are the daemon's least CPU time.
"""

import sys

import psutil

from benchmarks.daemon_campaign import running
from tests.support.endpoint import say

SIZES = (50, 500)


def schedule(daemon, number):
    return {"prompt": f"Job {number}", "cron": f"{number % 60} 9 1 1 *", "cwd": str(daemon.user.work)}


def agent(daemon, number):
    watches = [{"path": str(daemon.user.work)}] * (number % 50 == 0)
    config = {"heartbeat": {"every": "1h"}, "watch": watches}
    return {"name": f"agent-{number}", "prompt": "Help.", "config": config}


def measure(path, body, change, key, size):
    with running(lambda request: say("Done.")) as daemon:
        process, costs = psutil.Process(daemon.process.pid), {}

        def timed(name, requests):
            before = sum(process.cpu_times()[:2])
            answers = [daemon.request(*request) for request in requests]
            assert all(answers)
            costs[name] = sum(process.cpu_times()[:2]) - before
            return answers

        first = daemon.request("POST", path, body(daemon, size))  # loads the code
        daemon.request("DELETE", f"{path}/{first[key]}")
        made = timed("create", [("POST", path, body(daemon, number)) for number in range(size)])
        timed("list 10 times", [("GET", path)] * 10)
        timed("update", [(change, f"{path}/{each[key]}", {"prompt": "Another."}) for each in made])
        timed("remove", [("DELETE", f"{path}/{each[key]}") for each in made])
    return costs


def main(rounds):
    print(f"{'ms':28}{SIZES[0]:8}{SIZES[1]:8}{'ratio':>8}")
    for kind in (("/schedules", schedule, "PATCH", "id"), ("/agents", agent, "PUT", "name")):
        samples = [[measure(*kind, size) for size in SIZES] for _ in range(rounds)]
        for name in samples[0][0]:
            few, many = (1000 * min(pair[side][name] for pair in samples) for side in (0, 1))
            print(f"{kind[0][1:] + ': ' + name:28}{few:8.0f}{many:8.0f}{many / few:8.1f}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
