#!/bin/sh
PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 exec python3 -m pytest -q --tb=line -p no:cacheprovider --junitxml=eval/results.xml eval
