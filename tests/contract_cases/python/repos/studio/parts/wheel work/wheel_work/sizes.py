from clay import SHRINKAGE


def thrown_size(fired):
    return round(fired / (1 - SHRINKAGE))
