"""Installs a repository. It runs as root on Debian's Python, whichever Python the tests get."""
