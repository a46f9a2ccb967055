from percentages import percent_of


def amount_due(subtotal, discount):
    return subtotal - percent_of(subtotal, discount)
