"""Repositories, in place in a sandbox and ready to build."""
