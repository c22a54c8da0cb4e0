#!/usr/bin/python3
"""install.py FOLDER...: installs the projects, in editable form, and what they and their tests need in $VIRTUAL_ENV."""

import importlib
import sys
from pathlib import Path

if __name__ == "__main__":
    importlib.import_module("xrepotest_setup.main").main([Path(each) for each in sys.argv[1:]])
