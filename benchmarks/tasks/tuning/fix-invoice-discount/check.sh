# Cached bytecode could hide an edit made within the same second.
python3 -E -B -X pycache_prefix=/nonexistent - <<'EOF'
import hashlib
from pathlib import Path

unchanged = {
    "test_invoice.py": "bda38d54e9e4b509",
}
for name, digest in unchanged.items():
    assert hashlib.sha256(Path(name).read_bytes()).hexdigest().startswith(digest), f"{name} changed"

from invoice import amount_due

assert amount_due(80, 0) == 80
assert amount_due(200, 10) == 180
assert abs(amount_due(60, 25) - 45) < 1e-6
EOF
