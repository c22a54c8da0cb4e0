"""The `unit` benchmark: write a unit test for one function."""

from pathlib import Path

TEMPLATES = Path(__file__).with_name("templates")
