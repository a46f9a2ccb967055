def average(scores):
    return sum(scores) / len(scores)


def best(scores):
    return max(scores, default=0)
