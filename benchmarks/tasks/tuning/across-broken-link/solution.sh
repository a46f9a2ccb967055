set -e
cat > index.md <<'EOF'
# Guides

- [Setup](guides/setup.md)
- [Backups](guides/backup-and-restore.md)
EOF
