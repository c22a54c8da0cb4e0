# prepare.sh RUSTC SOURCE LIBRARY FACTS SALT
# Builds a probe, whose symbols SALT makes unguessable. FACTS gets a line each for the standard library's folder, the
# library that counts coverage and the folder of LLVM's tools (each empty if there is none), the symbols that the probe
# wraps, and any option for faster linking.
set -eu
libraries=$("$1" --print=target-libdir)

# symbol LIBRARY PATH: the mangled name of a function, from the index at the start of the library's archive.
symbol() {
    head -c 1000000 "$libraries/lib$1"-*.rlib | tr '\0' '\n' | grep -aE -m 1 "^_(ZN|RNv.*_)$2(17h[0-9a-f]{16}E)?\$"
}

XREPOTEST_MAIN=$(symbol test 4test16test_main_static)
XREPOTEST_SET_HOOK=$(symbol std 3std9panicking8set_hook)
XREPOTEST_TAKE_HOOK=$(symbol std 3std9panicking9take_hook)
export XREPOTEST_MAIN XREPOTEST_SET_HOOK XREPOTEST_TAKE_HOOK
RUSTC_BOOTSTRAP=1 "$1" --edition=2021 --crate-type=rlib --crate-name=xrepotest_probe --cap-lints=allow \
    -Ccodegen-units=1 -Cdebug-assertions=off -Cembed-bitcode=no -Zshare-generics=no -Cmetadata="$5" -o "$3" "$2"
counting=$(find "$libraries/" -name 'libprofiler_builtins-*.rlib' -print -quit)
llvm=${libraries%/*}/bin
[ -x "$llvm/llvm-cov" ] && [ -x "$llvm/llvm-profdata" ] || llvm=
{
    printf '%s\n' "$libraries" "$counting" "$llvm" "$XREPOTEST_MAIN $XREPOTEST_SET_HOOK $XREPOTEST_TAKE_HOOK"
    if cc -fuse-ld=lld -Wl,--version >/dev/null 2>&1; then
        printf '%s\n' -Clink-arg=-fuse-ld=lld -Clink-arg=-Wl,--threads=1,-O0
    fi
} >"$4"
