import pytest
from toolz import partition_all


@pytest.mark.parametrize("kind", [list, iter])
@pytest.mark.parametrize("count", range(10))
def test_the_last_part_may_be_shorter(kind, count):
    numbers = tuple(range(count))
    assert list(partition_all(4, kind(numbers))) == [numbers[start : start + 4] for start in range(0, count, 4)]
