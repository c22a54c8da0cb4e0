"""Runs pytest on one answer. Its name keeps it apart from the modules of any repository.

`audits`, `channel`, `children`, `events` and `watching` also run in the processes that a test starts. They import next
to nothing, since such a test often asks which modules are loaded.
"""
