python3 -I - <<'EOF'
import hashlib
from pathlib import Path


def lines(name):
    return [line.rstrip() for line in Path(name).read_text().splitlines() if line.strip()]


unchanged = {
    "VERSION": "9927e4392d021630",
}
for name, digest in unchanged.items():
    assert hashlib.sha256(Path(name).read_bytes()).hexdigest().startswith(digest), f"{name} changed"

assert lines("README.md") == [
    '# Lantern',
    'Current version: 2.7.1',
    'A tiny log viewer.',
]
EOF
