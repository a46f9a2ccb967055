# Cached bytecode could hide an edit made within the same second.
python3 -E -B -X pycache_prefix=/nonexistent - <<'EOF'
import hashlib
import os
import re
from pathlib import Path

unchanged = {
    "build_number.py": "7955e54180719cee",
}
for name, digest in unchanged.items():
    assert hashlib.sha256(Path(name).read_bytes()).hexdigest().startswith(digest), f"{name} changed"

answer = Path(os.environ["ROOST_ANSWER"]).read_text()


def says(value):
    return re.search(rf"(?<!\w)(?<!\d\.){value}(?!\w|\.\d)", answer, re.IGNORECASE)


assert says(r"427"), "the right value is missing"
EOF
