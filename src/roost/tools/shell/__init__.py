"""Running commands, and looking after those that keep running."""

from roost.core.manifest import Entry, Manifest

MANIFEST = Manifest(
    tools={
        "bash": Entry("bash:Bash", "Run a shell command"),
        "job_list": Entry("jobs:JobList", "List background jobs and processes that commands left running"),
        "job_output": Entry("jobs:JobOutput", "Read a background job's new output, or wait for it to end"),
        "job_stop": Entry("jobs:JobStop", "Stop a background job and kill its processes"),
    },
    commands={
        "jobs": Entry("commands:jobs", "List background jobs; or: ID, stop ID, stop all", while_busy=True)
    },
    upfront=("bash",),
    direct=True,
    plugin="plugin:HeadStart",
    wake_on=("before_request",),
)
