# Cached bytecode could hide an edit made within the same second.
python3 -E -B -X pycache_prefix=/nonexistent - <<'EOF'
import hashlib
from pathlib import Path

unchanged = {
    "test_cart.py": "046536ef1ebd3ab9",
}
for name, digest in unchanged.items():
    assert hashlib.sha256(Path(name).read_bytes()).hexdigest().startswith(digest), f"{name} changed"

from cart import make_item, total

assert total([{"price": 3, "quantity": 2}]) == 6
assert total([make_item(2, 4)]) == 8
assert total([make_item(4, 3), make_item(1, 5)]) == 17
assert total([]) == 0
EOF
