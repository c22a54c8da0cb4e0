#!/bin/sh
# Cargo's RUSTC_WORKSPACE_WRAPPER, where Cargo itself builds a test program. It adds the options in the file
# that XREPOTEST_OPTIONS names, and records how the program is built.
case " $* " in
*" --print="* | *" -vV "*) exec "$@" ;;
*" --test "*)
    sh "${0%/*}/record.sh" "$@"
    exec "$@" "@$XREPOTEST_OPTIONS-for-tests"
    ;;
esac
exec "$@" "@$XREPOTEST_OPTIONS"
