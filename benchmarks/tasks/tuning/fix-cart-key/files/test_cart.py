from cart import make_item, total

assert total([{"price": 3, "quantity": 2}]) == 6, total([{"price": 3, "quantity": 2}])
assert total([make_item(2, 4)]) == 8, total([make_item(2, 4)])
print("ok")
