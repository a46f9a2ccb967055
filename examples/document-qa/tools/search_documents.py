import re
from pathlib import Path

from roost import tool


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.lower()))


@tool
def search_documents(query: str) -> str:
    """Find the paragraphs of the handbook that best match some keywords."""
    matches = []
    for path in sorted(Path("documents").rglob("*.md")):
        for paragraph in path.read_text(encoding="utf-8-sig").split("\n\n"):
            if score := len(words(query) & words(paragraph)):
                matches.append((score, f"{path.name}: {paragraph.strip()}"))
    best = sorted(matches, reverse=True)[:3]
    return "\n".join(text for _, text in best) or "Nothing matches."
