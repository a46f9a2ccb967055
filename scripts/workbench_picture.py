"""Makes docs/images/workbench.png: `python -m scripts.workbench_picture`.

The installed program serves the page to Chromium. The model is scripted; its tool calls really run.
"""

import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from scripts.terminal_picture import FIX, SOURCE, TEST
from tests.support.endpoint import Reply, ScriptedEndpoint, call, say
from tests.support.user import User
from tests.support.workbench import Bench, launch_chromium

PICTURE = Path(__file__).parents[1] / "docs/images/workbench.png"
EARLIER = {
    "notes": ["Summarise this week's meetings", "Find the notes on the move"],
    "blog": ["Add an RSS feed", "Why is the build slow?"],
}
STEPS = (
    call("read_file", path="slug.py"),
    call("edit_file", path="slug.py", old_string='title.lower().replace(" ", "-")', new_string=FIX),
    call("bash", command="python3 -B -m unittest -q"),
    Reply(
        "`slug` replaced spaces only; now it **keeps the words** and drops the rest. The test passes.",
        [("bash", {"command": 'git commit -am "Drop punctuation from slugs"'})],
    ),
)


def prepare(user: User, endpoint: ScriptedEndpoint) -> None:
    for folder, prompts in EARLIER.items():
        user.work = user.home.with_name(folder)
        user.work.mkdir()
        for prompt in prompts:
            endpoint.play(say("Done."))
            user.run("run", prompt)
    user.write("slug.py", SOURCE)
    user.write("test_slug.py", TEST)
    user.configure(permissions={"mode": "acceptEdits", "allow": ["bash(python3 -B -m unittest -q)"]})
    endpoint.play(*STEPS)


def photograph(bench: Bench) -> None:
    page = bench.open()
    box = page.locator("main textarea")
    box.fill("Titles with punctuation get broken URLs. Fix it and commit.")
    box.press("Enter")
    page.get_by_role("button", name="yes, once").wait_for()
    page.wait_for_timeout(1500)  # for the sidebar to catch up
    page.screenshot(path=PICTURE, animations="disabled")


if __name__ == "__main__":
    endpoint = ScriptedEndpoint()
    with tempfile.TemporaryDirectory() as root, sync_playwright() as playwright:
        user = User(Path(root).resolve(), endpoint)
        prepare(user, endpoint)
        context = launch_chromium(playwright).new_context(viewport={"width": 1280, "height": 1020})
        try:
            photograph(Bench(user, context))
        finally:
            for process in user.processes:
                process.kill()
                process.wait()
    endpoint.close()
