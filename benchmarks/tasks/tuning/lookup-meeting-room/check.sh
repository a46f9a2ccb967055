python3 -I - <<'EOF'
import hashlib
import os
import re
from pathlib import Path

unchanged = {
    "schedule.md": "75b838f6757f01f0",
}
for name, digest in unchanged.items():
    assert hashlib.sha256(Path(name).read_bytes()).hexdigest().startswith(digest), f"{name} changed"

answer = Path(os.environ["ROOST_ANSWER"]).read_text()


def says(value):
    return re.search(rf"(?<!\w)(?<!\d\.){value}(?!\w|\.\d)", answer, re.IGNORECASE)


assert says(r"Juniper"), "the right value is missing"
assert not any(says(re.escape(value)) for value in ['Birch', 'Sycamore', 'Spruce']), "other values are given too"
EOF
