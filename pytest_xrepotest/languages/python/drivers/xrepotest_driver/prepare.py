"""Run once by the builder: checks the tools, and compiles the driver."""

import compileall
import importlib
from pathlib import Path

from .job import Job


def main(_job: Job) -> None:
    for tool in ("pytest", "coverage"):
        importlib.import_module(tool)
    compileall.compile_dir(Path(__file__).parent.parent, quiet=2)
