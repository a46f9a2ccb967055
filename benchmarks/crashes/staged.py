"""A staged run, in a terminal or in the daemon. It must leave the checkout alone, and one whole proposal."""

import signal
from contextlib import closing

from benchmarks.crashes.trial import assert_same
from roost.core.host import enqueue
from roost.settings.load import load_config
from roost.store.runs import RunRequest
from roost.store.store import Store
from tests.support.endpoint import call, say
from tests.support.staging import LINES, copies, repository, snapshot

FILES = 12
# It can be run again, as the model does when it is told that a call may not have run.
CHANGE = r"""
sed -i 's/^line 2$/two/' src/*.txt; rm -f src/sed* old.txt
printf '\0\1' > new.bin; chmod +x change.sh; ln -sf new.bin link
echo "all changed"
"""
RUN = ("run", "--staged", "--check", "true")


def next_step(request):
    done = any("all changed" in result for result in request.results)
    return say("Done.") if done else call("bash", command="sh change.sh")


def with_the_change(files):
    """What `CHANGE` should make of a snapshot, worked out without Roost."""
    plain = files["old.txt"][0]
    changed = {name: (mode, data.replace(b"line 2\n", b"two\n")) for name, (mode, data) in files.items()}
    del changed["old.txt"]
    script = (plain | (plain & 0o444) >> 2, files["change.sh"][1])
    return changed | {"new.bin": (plain, b"\0\1"), "link": "new.bin", "change.sh": script}


def make_project(trial):
    trial.endpoint.play(next_step)
    sources = {f"src/{number}.txt": LINES for number in range(FILES)}
    repository(trial, sources | {"old.txt": "old", "change.sh": CHANGE})
    trial.write("notes.txt", "untracked")
    Store(trial.home).close()


def submit(trial, **job):
    with closing(Store(trial.home)) as store:
        return enqueue(load_config(trial.home, trial.env), store, RunRequest(cwd=str(trial.work), **job))


def play(trial):
    make_project(trial)
    checkout, expected = snapshot(trial.work, with_git=True), with_the_change(snapshot(trial.work))
    trial.chance.choice([in_a_terminal, in_the_daemon])(trial)
    assert_same(snapshot(trial.work, with_git=True), checkout, "the run touched the checkout")
    waiting = [proposal for proposal in trial.json("proposals") if proposal["status"] == "open"]
    assert [proposal["verdict"] for proposal in waiting] == ["passed"], f"these proposals wait: {waiting}"
    trial.run("proposals", "accept", waiting[0]["id"])
    assert_same(snapshot(trial.work), expected, "the proposal does not hold the change")


def in_a_terminal(trial):
    words = ["Change it."]
    while (process := trial.attempt("staged run", *RUN, *words)).killed:
        trial.count("run", landing(trial))
        words = ["--continue", "Go on."]
    process.succeeded()


def in_the_daemon(trial):
    submit(trial, prompt="Change it.", check="true", staged=True)
    while True:
        with trial.aiming("staged daemon", trial.daemon()) as daemon:
            finished = trial.watch(daemon.start(), lambda: trial.query("SELECT finished_at FROM runs")[0][0])
        daemon.stop(signal.SIGTERM)
        trial.settle()
        if finished:
            break
        trial.count("daemon", landing(trial))
    assert trial.query("SELECT count(*) FROM proposals") == [(1,)], "one run did not leave one proposal"


def landing(trial):
    if trial.query("SELECT 1 FROM proposals"):
        return "proposal stored"
    whole = [(folder / "copy.json").exists() for folder in copies(trial) if folder.is_dir()]
    return "at work in the copy" if any(whole) else "copy half made" if whole else "no copy yet"
