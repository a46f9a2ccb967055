set -e
cat > site/contact.html <<'EOF'
<h1>Contact</h1>
<p>Write to support@example.org</p>
<p>Press: press@example.com</p>
EOF
cat > site/faq.md <<'EOF'
# FAQ

Still stuck? Mail support@example.org and we will reply.
EOF
