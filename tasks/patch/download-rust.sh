#!/bin/sh
# download-rust.sh NAME VERSION SHA256: saves a release's crate as ./VERSION.
set -eu
CARGO_HTTP_CAINFO=$SSL_CERT_FILE cargo info --quiet "$1@$2" >/dev/null
cp "$HOME"/.cargo/registry/cache/*/"$1-$2.crate" "$2"
