set -e
cat > requirements.txt <<'EOF'
flask==3.0.3
requests==2.32.3
sqlalchemy==2.0.30
EOF
