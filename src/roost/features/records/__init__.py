"""The audit log and traces, and the commands that show what happened and what it cost."""

from roost.core.manifest import Entry, Manifest

MANIFEST = Manifest(
    plugin="plugin:Recorder",
    wake_on=("observe",),
    commands={
        "trace": Entry("trace:slash", "Show this session's last events, with reasons"),
        "cost": Entry("usage:slash", "Show this session's tokens and cost"),
    },
    cli={
        "trace": Entry("trace", "Show a session's last events, with reasons"),
        "usage": Entry("usage", "Show tokens and cost by day, model and agent"),
    },
)
