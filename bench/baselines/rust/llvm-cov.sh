# llvm-cov.sh PACKAGE FILTER
# The steps of `cargo llvm-cov --json --branch --ignore-run-fail test FILTER`, which Debian does not package.
set -eu
target=$PWD/target/llvm-cov-target
llvm=$(rustc --print target-libdir)/../bin
cargo metadata --format-version=1 >/dev/null

rm -f "$target"/*.profraw "$target/merged.profdata"
cargo clean --quiet --package "$1" --target-dir "$target"

# XRepoTest's toolchain is a nightly one, which branch coverage needs.
export RUSTC_BOOTSTRAP=1 LLVM_PROFILE_FILE="$target/$1-%p-%m.profraw"
export RUSTFLAGS="$RUSTFLAGS -Cinstrument-coverage -Zcoverage-options=branch --cfg=coverage"
cargo test --no-run --tests --target-dir "$target" "$2"
cargo test --no-fail-fast --tests --target-dir "$target" "$2"

"$llvm/llvm-profdata" merge -sparse "$target"/*.profraw -o "$target/merged.profdata"
objects=$(find "$target/debug/deps" -type f -perm -100 -printf '-object=%p\n')
"$llvm/llvm-cov" export -format=text -instr-profile="$target/merged.profdata" $objects >"$target/coverage.json"
