python3 -I - <<'EOF'
import hashlib
from pathlib import Path


def lines(name):
    return [line.rstrip() for line in Path(name).read_text().splitlines() if line.strip()]


unchanged = {
    "tags.txt": "b42a54b86c4271f2",
}
for name, digest in unchanged.items():
    assert hashlib.sha256(Path(name).read_bytes()).hexdigest().startswith(digest), f"{name} changed"

assert lines("unique.txt") == [
    'art',
    'books',
    'food',
    'garden',
    'music',
    'travel',
]
EOF
