#!/bin/sh
# add-python-packages.sh NEEDED OTHER...: adds what a tool's published tests import to the image that they run in.
set -eu
export PIP_BREAK_SYSTEM_PACKAGES=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore

python3 -m pip install "$@" && exit
# Without the first, most suites cannot even start. The others each serve a few.
python3 -m pip install "$1"
for package; do
    python3 -m pip install "$package" || echo "xrepotest: $package cannot be installed, so tests that need it do not count"
done
