# Cached bytecode could hide an edit made within the same second.
python3 -E -B -X pycache_prefix=/nonexistent - <<'EOF'
import hashlib
from pathlib import Path

unchanged = {
    "test_scores.py": "5e7e8cc627209d06",
}
for name, digest in unchanged.items():
    assert hashlib.sha256(Path(name).read_bytes()).hexdigest().startswith(digest), f"{name} changed"

from scores import average, best

assert average([2, 4]) == 3
assert average([]) == 0
assert best([2, 4]) == 4
assert average([1, 2]) == 1.5
assert best([]) == 0
EOF
