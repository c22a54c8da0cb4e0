import a_library_that_is_not_installed


def mix():
    return a_library_that_is_not_installed.dough()
