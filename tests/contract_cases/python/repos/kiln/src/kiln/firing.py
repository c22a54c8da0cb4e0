import functools


def stage(degrees):
    """Name what happens to clay at a temperature."""
    if degrees < 0:
        raise ValueError("below freezing")
    if degrees < 100:
        return "drying"
    if degrees < 1000:  # pragma: no cover
        return "bisque"
    return "glaze"


def to_kelvin(degrees):
    if degrees > 0:
        return degrees + 273
    return 273


FREEZING = to_kelvin(0)


class Oven:
    def capacity(self):
        return 10


class Kiln(Oven):
    def __init__(self, shelves):
        self.__shelves = shelves

    def capacity(self):
        return super().capacity() * self.__shelves - 1

    @property
    def is_large(self):
        return self.capacity() > 20

    def ramp(self, target):
        degrees = 0
        while degrees < target:
            degrees += 100
            yield degrees

    async def cool(self, degrees):
        return degrees // 2


@functools.cache
def hours(pieces):
    total = 0
    while pieces > 0:
        total += 2
        pieces -= 1
    return total


def doubled(degrees): return 2 * degrees  # fmt: skip
