#!/bin/sh
# install.sh FOLDER...: downloads what each module needs, and compiles it into the image's build cache.
set -eu
case "${GOPRIVATE:-}${GONOPROXY:-}:${GOPROXY:-}" in ?*:* | :direct*) install-packages git >/dev/null ;; esac
export GOCACHE="$XREPOTEST_GO_CACHE" GOTOOLCHAIN=local
for folder; do
    go -C "$folder" mod download
    # With the runner's flag. A package that does not build is for the control test to name.
    go -C "$folder" build -gcflags=all=-dwarf=false ./... >/dev/null 2>&1 || true
done
rm -f "$GOCACHE/trim.txt"
# Go drops entries that look unused for some days, and cannot mark read-only ones as used.
find "$GOCACHE" -type f ! -newermt 2099-01-01 -exec touch -d 2100-01-01 {} +
