"""XRepoTest's own commands, with its flags and its files."""
