from ferry.fares import fare


def test_fares():
    groups = ([], [5, 6], [64, 65], [30, 30, 30], [30, 30, 30, 30])
    assert [fare(ages, 3) for ages in groups] == [0, 12, 18, 36, 36]
