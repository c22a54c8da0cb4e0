def stage(coats):
    return "thin" if coats < 2 else "thick"
