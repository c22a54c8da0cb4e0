#!/bin/sh
# install.sh FOLDER...: downloads what each module and its tests need, and compiles it into the image's build cache.
set -eu
case "${GOPRIVATE:-}${GONOPROXY:-}:${GOPROXY:-}" in ?*:* | :direct*) install-packages git >/dev/null ;; esac
export GOCACHE="$XREPOTEST_GO_CACHE" GOTOOLCHAIN=local
# The runner's flag.
flag=-gcflags=all=-dwarf=false

download() {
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
