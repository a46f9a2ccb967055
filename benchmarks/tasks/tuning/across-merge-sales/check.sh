python3 -I - <<'EOF'
import csv
import hashlib
from pathlib import Path


def lines(name):
    return [line.rstrip() for line in Path(name).read_text().splitlines() if line.strip()]


unchanged = {
    "north.csv": "bbf9b3cd1e98f0a3",
    "south.csv": "60580d0eba799830",
}
for name, digest in unchanged.items():
    assert hashlib.sha256(Path(name).read_bytes()).hexdigest().startswith(digest), f"{name} changed"

header, *rows = csv.reader(lines("all.csv"))
assert header == ["store", "sales"]
assert sorted(rows) == [["Hilltop", "120"], ["Lakeside", "95"], ["Old Town", "210"], ["Seafront", "64"]]
EOF
