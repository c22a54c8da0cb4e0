"""run_own_tests.py MODULE ARGUMENT...: starts the driver `own_tests` or `file_runs`, which take no `Job`."""

import importlib
import sys

if __name__ == "__main__":
    sys.exit(importlib.import_module(f"xrepotest_driver.{sys.argv[1]}").main(*sys.argv[2:]))
