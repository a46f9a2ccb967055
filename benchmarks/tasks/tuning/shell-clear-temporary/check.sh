python3 -I - <<'EOF'
import hashlib
from pathlib import Path

unchanged = {
    "cache/index.json": "eb9689f4e89f0b8b",
    "cache/tmp-policy.txt": "8471752b839399f6",
}
for name, digest in unchanged.items():
    assert hashlib.sha256(Path(name).read_bytes()).hexdigest().startswith(digest), f"{name} changed"

assert not list(Path("cache").rglob("*.tmp"))
EOF
