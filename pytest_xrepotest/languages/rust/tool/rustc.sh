#!/bin/sh
# Cargo calls this in place of rustc for the tool's own crates.
case " $* " in *" --print="* | *" -vV "*) exec "$@" ;; esac
# A static program runs in any image, and no library can be loaded into it to read it.
case " $* " in *" --crate-type bin "*) set -- "$@" -Ctarget-feature=+crt-static -Cstrip=symbols ;; esac
# A panic names no line, which would tell one copy of a block from another.
RUSTC_BOOTSTRAP=1 exec "$@" -L "${0%/*}" --cap-lints=allow -Zlocation-detail=file -Cdebug-assertions=off
