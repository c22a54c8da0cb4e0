# prepare.sh RUSTC LIBRARY FACTS
# Builds the probe. FACTS gets a line each for the standard library's folder, the coverage tools'
# folder (empty if there are none), and any option for faster linking.
set -eu
RUSTC_BOOTSTRAP=1 "$1" --edition=2021 --crate-type=rlib --crate-name=xrepotest_probe --cap-lints=allow \
    -Ccodegen-units=1 -o "$2" "${0%/*}/probe.rs"
libraries=$("$1" --print=target-libdir)
llvm=${libraries%/*}/bin
[ -x "$llvm/llvm-cov" ] && [ -x "$llvm/llvm-profdata" ] || llvm=
{
    printf '%s\n' "$libraries" "$llvm"
    if cc -fuse-ld=lld -Wl,--version >/dev/null 2>&1; then
        printf '%s\n' -Clink-arg=-fuse-ld=lld -Clink-arg=-Wl,--threads=1
    fi
} >"$3"
