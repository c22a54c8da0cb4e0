def grams(kilos):
    return int(1000 * kilos)
