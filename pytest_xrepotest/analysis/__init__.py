"""Statistics and reports over stored results, ours or XRepoTest's."""
