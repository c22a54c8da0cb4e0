"""Runs pytest on one answer. Its name keeps it apart from the modules of any repository."""
