"""R2E's two jobs: tests that compare a function with its original, and code that such tests judge."""

from pathlib import Path

TEMPLATES = Path(__file__).with_name("templates")
