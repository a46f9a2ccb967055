python3 -I - <<'EOF'
from pathlib import Path


def lines(name):
    return [line.rstrip() for line in Path(name).read_text().splitlines() if line.strip()]


assert lines("requirements.txt") == [
    'flask==3.0.3',
    'requests==2.32.3',
    'sqlalchemy==2.0.30',
]
EOF
