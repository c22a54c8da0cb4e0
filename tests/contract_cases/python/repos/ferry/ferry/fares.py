RATES = (4, 7, 12)


def fare(ages, deck):
    if not ages:
        return 0
    total = 0
    for age in ages:
        if age < 6:
            continue
        total += RATES[deck - 1] // 2 if age >= 65 else RATES[deck - 1]
    if len(ages) > 3:
        total -= total // len(ages)
    return total
