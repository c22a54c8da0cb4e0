#!/bin/sh
# install.sh FOLDER...: gets a Go that is new enough for each module, downloads what the module and its tests need,
# and compiles it into the image's build cache.
set -eu
case "${GOPRIVATE:-}${GONOPROXY:-}:${GOPROXY:-}" in ?*:* | :direct*) install-packages git >/dev/null ;; esac
export GOCACHE="$XREPOTEST_GO_CACHE" GOTOOLCHAIN=local
# The runner's flag.
flag=-gcflags=all=-dwarf=false

# from_conda_forge VERSION FOLDER: the last release of that version's series.
from_conda_forge() {
    echo "installing Go $1 from conda-forge"
    install-packages python3-pip >/dev/null
    pip install --quiet --no-cache-dir --target "$HOME/rattler" py-rattler==0.30.0
    # The library's threads can crash the interpreter while it shuts down.
    PYTHONPATH=$HOME/rattler RATTLER_CACHE_DIR=/tmp/conda python3 -c 'import asyncio, os, sys, rattler
found = rattler.solve(["conda-forge"], [sys.argv[1]], virtual_packages=rattler.VirtualPackage.detect())
asyncio.run(rattler.install(asyncio.run(found), sys.argv[2], show_progress=False))
os._exit(0)' "go-nocgo ~=$1" "$2" || {
        echo "error: the repository needs Go $1, which neither the module proxy nor conda-forge gave"
        exit 1
    }
    # This build brings no C compiler of its own, and works with the image's.
    printf '\nCGO_ENABLED=1\nCC=gcc\nCXX=g++\n' >>"$2/go/go.env"
    rm -rf "$2/go/test"
}

# use_go VERSION: a proxy serves toolchains only where the checksum database is within reach too.
use_go() {
    root=$(cd / && GOTOOLCHAIN=go$1 go env GOROOT) || {
        from_conda_forge "$1" /opt/conda-go
        root=/opt/conda-go/go
    }
    ln -sf "$root/bin/go" "$root/bin/gofmt" /usr/local/bin/
    hash -r
    rm -rf "$GOCACHE"
    sh "${0%/*}/go/warm-cache" "$flag"
}

download() {
    workspace=$(go env GOWORK)
    [ ! -f vendor/modules.txt ] && [ ! -f "${workspace%go.work}vendor/modules.txt" ] || return 0
    go mod download && return
    # Only what the module's own packages import is indispensable.
    go list -deps ./... >/dev/null
    missing=$(go list -e -deps -test -f '{{if .Error}}{{.ImportPath}}{{end}}' ./... | sort -u | paste -sd ' ')
    if [ -n "$missing" ]; then echo "xrepotest: tests in $1 must do without what could not be downloaded: $missing"; fi
}

# Builds and vets what the tests import from other modules, through one test that imports it all.
compile_libraries() {
    imported=$(go list -e -f '{{join .TestImports "\n"}}{{"\n"}}{{join .XTestImports "\n"}}' ./... | sort -u)
    [ -n "$imported" ] || return 0
    mkdir _warm
    echo 'package warm' >_warm/warm_test.go
    # shellcheck disable=SC2086
    go list -e -f '{{if and .Module (not .Error) (not .DepsErrors)}}{{if not .Module.Main}}import _ "{{.ImportPath}}"{{end}}{{end}}' \
        -- $imported >>_warm/warm_test.go
    go test -c -o /dev/null "$flag" -ldflags='-s -w' ./_warm
    rm -r _warm
}

needed=$(for folder; do (cd "$folder" && go list -m 2>&1) || true; done |
    sed -n 's/.* requires go >= \([^ ]*\) (running .*/\1/p' | sed 's/^[0-9]*\.[0-9]*$/&.0/' | sort -V | tail -n 1)
[ -z "$needed" ] || use_go "$needed"

for folder; do
    (
        cd "$folder"
        download "$folder"
        # A package that does not build is for the control test to name.
        go build "$flag" ./... >/dev/null 2>&1 || true
        compile_libraries >/dev/null 2>&1 || true
    )
done
rm -f "$GOCACHE/trim.txt"
# Go drops entries that look unused for some days, and cannot mark read-only ones as used.
find "$GOCACHE" -type f ! -newermt 2099-01-01 -exec touch -d 2100-01-01 {} +
