"""The benchmarks `suite` and `suite-code`: from a command-line tool's specification, its tests or the tool."""

from pathlib import Path

TEMPLATES = Path(__file__).with_name("templates")
