"""drive.py ACTION JOB: runs in the sandbox, on Python 3.8 or later. JOB holds the fields of `Job` as JSON."""

import importlib
import json
import sys

if __name__ == "__main__":
    action, fields = sys.argv[1], json.loads(sys.argv[2])
    del sys.argv[1:]
    job = importlib.import_module("xrepotest_driver.job").Job(**fields)
    importlib.import_module(f"xrepotest_driver.{action}").main(job)
