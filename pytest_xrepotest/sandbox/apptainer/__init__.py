"""Exported images under Apptainer, for an ordinary user on a machine with no Docker."""
