import sys


def preheat(degrees):
    if degrees > 250:
        return 250
    return degrees


def minutes(grams):
    if grams < 100:
        return 12
    if grams < 900:
        return 35
    return 50


def knead(turns):
    folds = 0
    for turn in range(turns):
        if turn % 2:
            folds += 1
    return folds


class Tray[T]:
    def first(self, loaves: list[T]):
        if len(loaves) > 1:
            return T.__name__
        return loaves[0]


if __name__ == "__main__":
    print(minutes(int(sys.argv[1])))
