python3 -I - <<'EOF'
import hashlib
from pathlib import Path


def lines(name):
    return [line.rstrip() for line in Path(name).read_text().splitlines() if line.strip()]


unchanged = {
    "site/about.md": "15fc72181d89bf9d",
}
for name, digest in unchanged.items():
    assert hashlib.sha256(Path(name).read_bytes()).hexdigest().startswith(digest), f"{name} changed"

assert lines("site/contact.html") == [
    '<h1>Contact</h1>',
    '<p>Write to support@example.org</p>',
    '<p>Press: press@example.com</p>',
]
assert lines("site/faq.md") == [
    '# FAQ',
    'Still stuck? Mail support@example.org and we will reply.',
]
EOF
