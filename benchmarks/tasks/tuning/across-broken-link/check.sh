python3 -I - <<'EOF'
import hashlib
import re
from pathlib import Path


def lines(name):
    return [line.rstrip() for line in Path(name).read_text().splitlines() if line.strip()]


unchanged = {
    "guides/setup.md": "bbc86bdc8273e037",
    "guides/backup-and-restore.md": "d9f303c59cb563fa",
}
for name, digest in unchanged.items():
    assert hashlib.sha256(Path(name).read_bytes()).hexdigest().startswith(digest), f"{name} changed"

title, setup, backups = lines("index.md")
assert (title, setup) == ("# Guides", "- [Setup](guides/setup.md)")
assert re.fullmatch(r"- \[[^]]+\]\((\./)?guides/backup-and-restore\.md\)", backups)
EOF
