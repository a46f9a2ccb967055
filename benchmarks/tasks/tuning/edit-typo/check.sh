python3 -I - <<'EOF'
from pathlib import Path


def lines(name):
    return [line.rstrip() for line in Path(name).read_text().splitlines() if line.strip()]


assert lines("notice.txt") == [
    'Office move',
    'We move to the third floor on Monday.',
    'You will receive a new badge at the front desk.',
    'Parking stays the same.',
]
EOF
