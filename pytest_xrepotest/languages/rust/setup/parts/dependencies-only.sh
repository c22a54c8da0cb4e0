#!/bin/sh
# Cargo's RUSTC_WRAPPER. It builds no tests, but notes that Cargo got as far as them.
case " $* " in *" --test "* | *" --cfg test "*) : >"$HOME/reached" && exit 1 ;; esac
exec "$@" --cap-lints=allow
