def grind(grain):
    if grain == "rye":
        return "dark flour"
    return "flour"
