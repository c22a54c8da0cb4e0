"""The `patch` benchmark: resolve an issue, so that the tests which the real fix turned green pass."""

from pathlib import Path

TEMPLATES = Path(__file__).with_name("templates")
