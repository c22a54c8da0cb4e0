#!/bin/sh
# download-rust.sh [NAME VERSION SHA256]...: saves each release's crate as ./NAME-VERSION.tar.gz.
set -eu
while [ $# -gt 0 ]; do
    CARGO_HTTP_CAINFO=$SSL_CERT_FILE cargo info --quiet "$1@$2" >/dev/null
    cp "$HOME"/.cargo/registry/cache/*/"$1-$2.crate" "$1-$2.tar.gz"
    shift 3
done
