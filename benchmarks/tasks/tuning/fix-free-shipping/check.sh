# Cached bytecode could hide an edit made within the same second.
python3 -E -B -X pycache_prefix=/nonexistent - <<'EOF'
import hashlib
from pathlib import Path

unchanged = {
    "test_shipping.py": "b1aea2a2f24e5116",
}
for name, digest in unchanged.items():
    assert hashlib.sha256(Path(name).read_bytes()).hexdigest().startswith(digest), f"{name} changed"

from shipping import shipping_cost

assert shipping_cost(20) == 5
assert shipping_cost(50) == 0
assert shipping_cost(49.5) == 5
assert shipping_cost(80) == 0
EOF
