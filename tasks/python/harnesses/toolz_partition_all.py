import itertools

from fut_module import partition_all, reference_partition_all


def test_sequences_and_iterators():
    for size, length, kind in itertools.product(range(1, 9), range(20), (list, iter)):
        items = [None if number % 3 else number for number in range(length)]
        assert list(partition_all(size, kind(items))) == list(reference_partition_all(size, kind(items)))
