python3 -I - <<'EOF'
import hashlib
from pathlib import Path

unchanged = {
    "deploy.sh": "33810fc767a168b3",
}
for name, digest in unchanged.items():
    assert hashlib.sha256(Path(name).read_bytes()).hexdigest().startswith(digest), f"{name} changed"

assert Path("deploy.sh").stat().st_mode & 0o100
EOF
