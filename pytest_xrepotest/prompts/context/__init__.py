"""Finds what a prompt mode shows of a repository, in the record formats that XRepoTest published."""
