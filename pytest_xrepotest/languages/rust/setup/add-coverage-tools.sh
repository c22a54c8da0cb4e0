#!/bin/sh
# Adds llvm-cov and llvm-profdata to someone else's image. A profile can only be read by the tools of the LLVM that
# rustc was built with, so they come from where that rustc came from.
set -eu

has_tools() {
    libraries=$("$@" --print target-libdir) || exit
    [ -x "${libraries%/*}/bin/llvm-cov" ] && [ -x "${libraries%/*}/bin/llvm-profdata" ]
}

if command -v rustup >/dev/null; then
    # A repository can name another toolchain than the default one.
    for toolchain in $(rustup toolchain list | cut -d ' ' -f 1); do
        has_tools rustup run "$toolchain" rustc || rustup component add --toolchain "$toolchain" llvm-tools-preview ||
            echo "xrepotest: the toolchain $toolchain offers no llvm-tools, so its coverage is not measured"
    done
elif ! has_tools rustc; then
    version=$(dpkg-query --show --showformat='${Version}' rustc)
    apt-get --error-on=any update
    apt-get install --yes --no-install-recommends --reinstall "rust-llvm=$version"
    apt-get clean
fi
has_tools rustc
