#!/bin/sh
# Cargo, as a traced test finds it. What a test has it build, as trybuild does, takes minutes and is not measured.
for word; do
    case $word in
    build | check | run | test | rustc)
        echo "started a build" >>"$XREPOTEST_REPORT"
        exit 1
        ;;
    esac
done
exec "$XREPOTEST_CARGO" "$@"
