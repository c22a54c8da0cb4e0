def shelf(grain):
    if grain == "rye":
        return "top"
    return "bottom"
