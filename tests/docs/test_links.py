import os
import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from tests.support.manual import PAGES, ROOT, spans, tokens


def anchors(page):
    """As GitHub names them."""
    found = []
    for opening, title in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(span.content for span in title.children)
            found.append(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-"))
    return {f"{name}-{n}" if (n := found[:at].count(name)) else name for at, name in enumerate(found)}


def links(page):
    """Each relative link's file, from the repository's root, and its anchor."""
    for span in spans(page, "link_open", "image"):
        url = urlsplit(span.attrs.get("href") or span.attrs["src"])
        if not url.scheme:
            file = os.path.join(os.path.dirname(page), unquote(url.path)) if url.path else page
            yield os.path.normpath(file), unquote(url.fragment)


def test_every_link_and_anchor_exists():
    broken = [
        f"{page}: {file}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not (ROOT / file).exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_every_page_can_be_reached_from_the_readme():
    reached = ["README.md"]
    for page in reached:
        reached += {file for file, _ in links(page) if file in PAGES and file not in reached}
    assert [page for page in PAGES if page.startswith("docs/") and page not in reached] == []
