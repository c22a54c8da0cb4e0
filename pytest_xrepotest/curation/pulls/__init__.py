"""From repositories to tasks of the patch benchmark: scoring, harvesting and validation."""
