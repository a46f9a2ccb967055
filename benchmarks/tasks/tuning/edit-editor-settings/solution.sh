set -e
cat > editor.json <<'EOF'
{
  "theme": "dark",
  "fontSize": 16,
  "tabSize": 4,
  "wordWrap": true
}
EOF
