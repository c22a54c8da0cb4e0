#!/bin/sh
# Cargo's RUSTC_WORKSPACE_WRAPPER. Unlike RUSTFLAGS, it leaves the dependencies as they were built.
case " $* " in *" --print="* | *" -vV "*) exec "$@" ;; esac
exec "$@" -Cinstrument-coverage
