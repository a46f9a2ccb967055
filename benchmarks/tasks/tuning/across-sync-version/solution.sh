set -e
cat > README.md <<'EOF'
# Lantern

Current version: 2.7.1

A tiny log viewer.
EOF
