"""Prices in cents. This is the repository that docs/tutorial.md crawls."""


def shipping_cost(grams, express=False):
    """500 up to a kilogram and 900 above it. Express costs double."""
    if grams <= 0:
        raise ValueError("a parcel has a weight")
    cost = 500 if grams <= 1000 else 900
    return cost * 2 if express else cost


def bulk_price(unit_price, count):
    """Ten or more are 10% cheaper."""
    total = unit_price * count
    if count >= 10:
        total -= total // 10
    return total


def split_bill(total, people):
    """The first people pay the cents that are left over."""
    share, left_over = divmod(total, people)
    shares = [share] * people
    for person in range(left_over):
        shares[person] += 1
    return shares


def parse_price(text):
    """Turns "$12.50" into 1250."""
    dollars, _, cents = text.removeprefix("$").partition(".")
    if len(cents) > 2:
        raise ValueError(f"not a price: {text}")
    return int(dollars) * 100 + int(cents.ljust(2, "0"))


def format_price(cents):
    return f"${cents // 100}.{cents % 100:02}"
