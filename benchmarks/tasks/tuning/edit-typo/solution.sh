set -e
cat > notice.txt <<'EOF'
Office move

We move to the third floor on Monday.
You will receive a new badge at the front desk.
Parking stays the same.
EOF
