# cache.sh seed|keep|prune: looks after $GOCACHE.
set -eu
case $1 in
seed)
    mkdir -p "$GOCACHE"
    if [ -d "${XREPOTEST_GO_CACHE:-}" ]; then cp -Rs "$XREPOTEST_GO_CACHE/." "$GOCACHE"; fi
    : >"$GOCACHE.kept"
    # Spares each tool its counter files. Go before 1.23 has neither.
    go telemetry off 2>/dev/null || true
    ;;
keep)
    find "$GOCACHE" -type f >"$GOCACHE.kept"
    ;;
prune)
    find "$GOCACHE" -type f | grep -vxFf "$GOCACHE.kept" | tr '\n' '\0' | xargs -0 rm -f
    ;;
esac
