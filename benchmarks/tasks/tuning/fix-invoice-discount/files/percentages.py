def percent_of(amount, percent):
    return amount * percent / 10
