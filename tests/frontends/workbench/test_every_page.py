"""Walks the workbench by its own links, so that a new page or dialog is checked without being named here."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from roost.frontends.workbench.feature_pages import pages
from roost.store.store import Store
from tests.support.daemon import Daemon, free_port
from tests.support.endpoint import call, calls, say
from tests.support.proposals import propose
from tests.support.user import until

LINKS = "() => [...document.querySelectorAll('a[href^=\"#/\"]')].map(link => link.getAttribute('href'))"
OWN_WORDS = """() => {
  const copy = document.body.cloneNode(true);
  copy.querySelectorAll("pre, code, textarea").forEach(code => code.remove());
  return copy.textContent;
}"""
TOO_WIDE = """() => [document.documentElement, ...document.querySelectorAll("main, dialog")]
  .some(part => part.scrollWidth > part.clientWidth + 1)"""
COUNT_REQUESTS = """
  window.requestsOpen = 0;
  const send = fetch;
  window.fetch = (...request) => (requestsOpen++, send(...request).finally(() => requestsOpen--));
"""
SETTLE = """async () => {
  const { sidebar, settings } = (await import("/static/pages.js")).default;
  const views = ["chat", "settings"].map((name) => ({ url: `/static/views/${name}/index.js` }));
  await Promise.all([...sidebar, ...settings, ...views].map(({ url }) => import(url)));
  for (let calm = 0; calm < 6; calm = requestsOpen ? 0 : calm + 1) await new Promise(requestAnimationFrame);
}"""
JARGON = re.compile(r"`|acceptEdits|dontAsk|bypassPermissions|always_allow|\[\w+ error\]|undefined|\[object ")


def furnish(bench, user, endpoint):
    """Something on every page: a finished chat, a run that waits, and one of most other things."""
    user.write(user.home / "agents/ops/AGENT.md", "You mind the servers.")
    user.write(user.home / "agents/ops/config.yaml", "heartbeat: {every: 1h}")
    user.write(user.home / "agents/ops/MEMORY.md", "- The disk is small.")
    user.write(user.home / "skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidy up.\n---\nTidy.")
    telegram = {"options": {"token": "1:a", "api_url": f"http://127.0.0.1:{free_port()}"}}
    user.configure(permissions={"deny": ["bash(rm *)"]}, channels={"telegram": telegram})
    Daemon(user)
    api = bench.api

    def asked():
        return until(lambda: api.get("/approvals").body["approvals"])[0]["request_id"]

    endpoint.play(
        calls(("bash", {"command": "rm old.txt"}), ("read_file", {"path": "gone.txt"})),
        call("write_file", path="notes.md", content="One\n"),
        say("I wrote **notes.md**."),
        call("bash", command="make clean"),
    )
    chat = api.post("/sessions", {"cwd": str(user.work)}).body["id"]
    api.post(f"/sessions/{chat}/input", {"text": "Tidy the notes"})
    api.post("/approval", {"request_id": asked(), "decision": "always_allow"})
    until(lambda: not api.get(f"/sessions/{chat}/state").body["busy"])
    schedule = api.post("/schedules", {"cron": "0 8 * * 1-5", "prompt": "Clean up", "cwd": str(user.work)})
    api.post(f"/schedules/{schedule.body['id']}/run")
    asked()
    with closing(Store(user.home)) as store:
        propose(store, "a1b2", root=str(user.work))
    return chat


def kind_of(address):
    """Pages that differ only in what they show count once."""
    name, _, id = address.removeprefix("#/").partition("?")[0].partition("/")
    if name == "settings":
        return f"settings/{id or 'models'}"
    return (f"{name}/ID" if id else name) + "".join(re.findall(r"\?part=\w+", address))


def check(bench, page, name):
    page.evaluate(SETTLE)
    expect(page.locator("main :is(h1, .chat)").first).to_be_visible()
    expect(page.get_by_text("Loading…", exact=True)).to_have_count(0)
    page.evaluate(
        """document.querySelectorAll("main details:not([open]) > summary").forEach(s => s.click())"""
    )
    assert not JARGON.findall(page.evaluate(OWN_WORDS)), name
    part = "html" if name == "chat" else "dialog" if name.endswith("dialog") else "main"  # the frame once
    bench.assert_accessible(within=part)
    page.emulate_media(color_scheme="dark")
    bench.assert_accessible(only=["color-contrast", "link-in-text-block"], within=part)
    page.emulate_media(color_scheme="light")
    page.set_viewport_size({"width": 390, "height": 800})
    assert not page.evaluate(TOO_WIDE), f"{name} scrolls sideways on a phone"
    page.set_viewport_size({"width": 1280, "height": 800})


@pytest.mark.timeout(300)  # some thirty pages and dialogs in one browser
def test_every_page_is_accessible_plainly_worded_and_fits_a_phone(bench, user, endpoint):
    bench.context.add_init_script(COUNT_REQUESTS)
    chat = furnish(bench, user, endpoint)
    page, dialogs = bench.page, 0
    found = {"chat": "#/chat", "chat/ID": f"#/chat/{chat}", "insight/ID": f"#/insight/{chat}"}
    seen = set()
    while name := next((name for name in found if name not in seen), None):
        seen.add(name)
        bench.open(found[name])
        check(bench, page, name)
        for address in page.evaluate(LINKS):
            found.setdefault(kind_of(address), address)
        for opener in (
            page.get_by_role("main").get_by_role("button", name=re.compile("^(Add|New|Import) ")).all()
        ):
            opener.click()
            page.evaluate(SETTLE)  # a dialog opens a frame after the click
            if page.get_by_role("dialog").count():
                dialogs += 1
                check(bench, page, f"{name} dialog")
                page.keyboard.press("Escape")
                expect(page.get_by_role("dialog")).to_have_count(0)
    listed = {f"settings/{one.name}" if one.place == "settings" else one.name for one in pages()}
    assert seen >= listed | {"runs/ID", "proposals/ID", "agents/ID"}
    assert dialogs >= 5
