"""Passing tests, put where a team would keep them and shown to be safe there. The repositories are only read."""
