#!/bin/sh
# Cargo's RUSTC_WRAPPER. It builds the dependencies, but only records how the marked target
# would be built: the folder, the environment and the arguments, each ended by a NUL.
case " $* " in
*" --cfg=xrepotest_capture "*)
    {
        printf '%s\0' "$PWD"
        env -0
        printf '\0'
        printf '%s\0' "$@"
    } >"$XREPOTEST_CAPTURE"
    exit 1
    ;;
*) exec "$@" --cap-lints=allow ;;
esac
