set -e
cat > cart.py <<'EOF'
def make_item(price, quantity):
    return {"price": price, "quantity": quantity}


def total(items):
    return sum(item["price"] * item["quantity"] for item in items)
EOF
