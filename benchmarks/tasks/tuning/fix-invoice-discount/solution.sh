set -e
cat > percentages.py <<'EOF'
def percent_of(amount, percent):
    return amount * percent / 100
EOF
