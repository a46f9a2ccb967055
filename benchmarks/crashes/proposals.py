"""Accepting a proposal into the folder or onto a branch, taking that back, and pruning copies."""

from benchmarks.crashes.staged import FILES, RUN, make_project, with_the_change
from benchmarks.crashes.trial import assert_same
from roost.settings.load import load_config
from roost.store.staged import mark_spent
from roost.workspace.copies import making
from tests.support.staging import LINES, copies, git, snapshot


def play(trial):
    make_project(trial)
    trial.run(*RUN, "Change it.")
    trial.write("src/0.txt", LINES + "the user's later edit\n")
    (proposal,) = trial.json("proposals")
    id, before, checkout = proposal["id"], snapshot(trial.work), snapshot(trial.work, with_git=True)
    after = with_the_change(before)
    prune(trial)
    assert_same(snapshot(trial.work, with_git=True), checkout, "pruning touched the checkout")
    for _ in range(4):
        settle(trial, "accept", ("accept", id), before, after)
        settle(trial, "undo", ("undo", id), after, before)
    settle(trial, "branch", ("accept", id, "--branch", "fix"), before, before)
    now = snapshot(trial.work, with_git=True)
    assert_same({name: now.get(name) for name in checkout}, checkout, "the checkout or its index changed")
    assert git(trial, "rev-list", "--count", "main..fix") == "1\n", "it is not exactly one commit"
    assert len(git(trial, "diff", "--name-only", "main", "fix").split()) == FILES + 4, "files are missing"


def settle(trial, act, words, before, after):
    """Any next command finishes what was begun, and may be killed too. What was not begun is asked again."""
    wanted, process = "open" if act == "undo" else "accepted", trial.attempt(act, "proposals", *words)
    while process.killed:
        ((status, intent),) = trial.query("SELECT status, intent FROM proposals")
        if intent:
            mixed = snapshot(trial.work) not in (before, after)
            trial.count(act, "files half written" if mixed else "intent stored")
            process = trial.attempt(act, "proposals")
        elif status == wanted:
            trial.count(act, "settled")
            process = trial.run("proposals")
        else:
            trial.count(act, "not begun")
            assert_same(snapshot(trial.work), before, "files changed, but the proposal does not say so")
            process = trial.attempt(act, "proposals", *words)
    process.succeeded()
    assert trial.query("SELECT status, intent FROM proposals") == [(wanted, None)], f"it is not {wanted}"
    assert_same(snapshot(trial.work), after, f"{act} did not make its change once and whole")


def prune(trial):
    def folders():
        return [folder for folder in copies(trial) if folder.is_dir()]

    (kept,) = folders()
    files = snapshot(kept)
    for number in range(2):
        mark_spent(making.make(load_config(trial.work, trial.env), f"spent{number}"))
    while (process := trial.attempt("prune", "proposals", "prune")).killed:
        whole = all((folder / "copy.json").exists() for folder in folders())
        trial.count("prune", "between copies" if whole else "copy half removed")
    process.succeeded()
    assert folders() == [kept], "the wrong copies are left"
    assert_same(snapshot(kept), files, "the open proposal's copy was damaged")
