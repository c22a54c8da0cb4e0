#!/bin/sh
# download-python.sh NAME VERSION SHA256: saves a release's source archive as ./VERSION.
set -eu
folder=$(mktemp -d)
# pip checks the hash before it runs the archive's build backend.
echo "$1==$2 --hash=sha256:$3" >"$folder/wanted"
python3 -m pip download --quiet --no-input --no-deps --no-binary "$1" --requirement "$folder/wanted" --dest "$folder"
mv "$folder"/*.tar.gz "$2"
