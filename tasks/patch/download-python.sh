#!/bin/sh
# download-python.sh [NAME VERSION SHA256]...: saves each release's source archive as ./NAME-VERSION.tar.gz.
set -eu
export PYTHONPATH="$HOME/backends" PIP_NO_INPUT=1 PIP_QUIET=1 PIP_ROOT_USER_ACTION=ignore
# pip asks an archive's build backend for its name, once the hash is checked. One copy of them serves all.
[ -d "$PYTHONPATH" ] || python3 -m pip install --no-compile --target "$PYTHONPATH" setuptools==80.9.0 flit_core==3.12.0
printf '%s==%s --hash=sha256:%s\n' "$@" >"$HOME/wanted"
python3 -m pip download --no-deps --no-binary :all: --no-build-isolation --requirement "$HOME/wanted"
