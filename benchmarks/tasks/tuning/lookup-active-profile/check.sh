python3 -I - <<'EOF'
import hashlib
import os
import re
from pathlib import Path

unchanged = {
    "settings.toml": "214908cfbb1c0115",
    "profiles/home.toml": "fb99f92231209a28",
    "profiles/office.toml": "f8a6cb25486bc61b",
    "profiles/travel.toml": "786f3eb9cfbcba01",
}
for name, digest in unchanged.items():
    assert hashlib.sha256(Path(name).read_bytes()).hexdigest().startswith(digest), f"{name} changed"

answer = Path(os.environ["ROOST_ANSWER"]).read_text()


def says(value):
    return re.search(rf"(?<!\w)(?<!\d\.){value}(?!\w|\.\d)", answer, re.IGNORECASE)


assert says(r"47"), "the right value is missing"
assert not any(says(re.escape(value)) for value in ['21', '9']), "other values are given too"
EOF
