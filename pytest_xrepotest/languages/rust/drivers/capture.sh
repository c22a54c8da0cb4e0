#!/bin/sh
# Cargo's RUSTC_WRAPPER. It builds the dependencies, but only records how the marked target would be built.
case " $* " in
*" --cfg=xrepotest_capture "*)
    sh "${0%/*}/record.sh" "$@"
    exit 1
    ;;
*) exec "$@" --cap-lints=allow ;;
esac
