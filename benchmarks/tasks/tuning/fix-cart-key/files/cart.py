def make_item(price, quantity):
    return {"price": price, "quantity": quantity}


def total(items):
    return sum(item["price"] * item["qty"] for item in items)
