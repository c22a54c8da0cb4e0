"""Run once by the builder: checks the tools, and prints the import folders of the repository's projects."""

import compileall
import importlib
import json
import os
from pathlib import Path

from .job import Job

_NO_PROJECTS = {"test", "tests", "examples", "docs", "vendor", "node_modules", "fixtures"}


def main(job: Job) -> None:
    for tool in ("pytest", "coverage"):
        importlib.import_module(tool)
    compileall.compile_dir(Path(__file__).parent, quiet=2)
    found = []
    for folder, children, files in os.walk(job.repository):
        children[:] = sorted(name for name in children if name not in _NO_PROJECTS and name[0] != ".")
        if "__init__.py" in files:
            children.clear()
        elif {"pyproject.toml", "setup.py"}.intersection(files):
            found.append(f"{folder}/src" if "src" in children else folder)
    print(json.dumps(found))
