set -eu
here=${0%/*}
[ -f "$here/libxrepotest_switch.rlib" ] || rustc --edition=2021 -O --crate-type=rlib --crate-name=xrepotest_switch --out-dir "$here" "$here/switch.rs"
chmod +x "$here/rustc.sh"
# A layer brings its dependencies built, for this folder. Cargo goes by their time stamps.
export CARGO_TARGET_DIR=/xrepotest/tools/target CARGO_INCREMENTAL=0 RUSTC_WORKSPACE_WRAPPER="$here/rustc.sh"
[ -d "$CARGO_TARGET_DIR" ] || [ ! -d "${XREPOTEST_CARGO_TARGET:-}" ] || cp -R --preserve=timestamps "$XREPOTEST_CARGO_TARGET" "$CARGO_TARGET_DIR"
sh "$here/compile.sh"
