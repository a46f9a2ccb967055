set -e
cat > scores.py <<'EOF'
def average(scores):
    return sum(scores) / len(scores) if scores else 0


def best(scores):
    return max(scores, default=0)
EOF
