"""One run: selection, generation, judging and totals. The plugin, the command and the API are its fronts."""
