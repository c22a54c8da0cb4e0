#!/bin/sh
# install.sh FOLDER...: downloads each package's dependencies, and builds them as the runner would.
set -eu
export CARGO_HTTP_CAINFO="$SSL_CERT_FILE" CARGO_TERM_COLOR=never
export CARGO_REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS=cargo:token
mkdir -p "$CARGO_HOME"
[ -z "${CARGO_NET_GIT_FETCH_WITH_CLI:-}" ] || install-packages git >/dev/null
parts=${0%/*}/parts log=$HOME/log originals=$HOME/originals dropped=$HOME/dropped

# Offline, Cargo must still know where each registry is, but not its token.
{
    [ ! -f "$HOME/.cargo/config.toml" ] || grep -v '^[[:space:]]*token' "$HOME/.cargo/config.toml"
    env | sed -n 's/^CARGO_REGISTRIES_\([A-Z0-9_]*\)_INDEX=\(.*\)/\1 \2/p' | while read -r name index; do
        echo "$name" | tr A-Z a-z | sed 'p; s/_/-/g' | sort -u | while read -r spelling; do
            grep -qs "registries.$spelling" "$HOME/.cargo/config.toml" ||
                printf '\n[registries.%s]\nindex = "%s"\n' "$spelling" "$index"
        done
    done
} >"$CARGO_HOME/config.toml"

# leave_out LIST: the manifests and lock files as they came, without the list's lines of "NAME MANIFEST".
leave_out() {
    cp -R "$originals/." .
    while read -r name manifest; do
        WITHOUT=$name awk -f "$parts/dev-dependencies.awk" "$manifest" >"$HOME/manifest"
        cp "$HOME/manifest" "$manifest"
    done <"$1"
}

# go_without CHECK FOLDER MANIFESTS: after a failed check, keeps those development dependencies that pass it.
go_without() {
    printf '%s\n' "$3" | while read -r manifest; do
        awk -f "$parts/dev-dependencies.awk" "$manifest"
    done | sort -u >"$HOME/suspects"
    cat "$dropped" "$HOME/suspects" >"$HOME/absent"
    leave_out "$HOME/absent"
    if ! "$1" "$2"; then
        leave_out "$dropped"
        return 1
    fi
    while read -r suspect <&3; do
        grep -vxF "$suspect" "$HOME/absent" >"$HOME/trial" || true
        leave_out "$HOME/trial"
        if "$1" "$2"; then
            mv "$HOME/trial" "$HOME/absent"
        else
            echo "xrepotest: tests go without the development dependency ${suspect%% *} ($(cause))"
        fi
    done 3<"$HOME/suspects"
    mv "$HOME/absent" "$dropped"
    leave_out "$dropped"
    "$1" "$2"
}

cause() {
    grep -m 1 '^error' "$log"
}

fetches() {
    (cd "$1" && cargo fetch 2>&1 && : >"$HOME/reached") | tee "$log" | grep --line-buffered Download || true
    rm "$HOME/reached" 2>/dev/null
}

# builds FOLDER [SECONDS OPTION]: whether Cargo gets as far as the package's own tests.
builds() {
    options="--offline --ignore-rust-version --keep-going --profile=test --tests ${3:-}"
    (cd "$1" && timeout "${2:-0}" cargo build $options 2>&1) | tee "$log" | grep --line-buffered Compiling || true
    rm "$HOME/reached" 2>/dev/null
}

mkdir "$originals"
: >"$dropped"
find . \( -name Cargo.toml -o -name Cargo.lock \) -exec cp --parents -t "$originals" {} +

ln -s "$HOME/.cargo/credentials.toml" "$CARGO_HOME/credentials.toml"
for folder; do
    # One lock file serves a whole workspace, so the fault may be another member's.
    fetches "$folder" || go_without fetches "$folder" "$(find . -name Cargo.toml)" || { cat "$log" && exit 1; }
done
rm "$CARGO_HOME/credentials.toml"

# Build scripts remember their folder, so it is the one that the runner uses.
export CARGO_TARGET_DIR=/xrepotest/tools/target CARGO_INCREMENTAL=0 RUSTC_WRAPPER="$parts/dependencies-only.sh"
export CARGO_PROFILE_DEV_DEBUG=false CARGO_PROFILE_TEST_DEBUG=false
chmod +x "$RUSTC_WRAPPER"
mkdir -p "$CARGO_TARGET_DIR"
for folder; do
    # A package that does not build is for the control test to name.
    builds "$folder" || go_without builds "$folder" "$folder/Cargo.toml" || echo "$folder" >>"$HOME/broken"
done
# What other features need only saves time later, so it must not use up the time for installing.
end=$(($(date +%s) + 300))
for folder; do
    left=$((end - $(date +%s)))
    [ $left -gt 0 ] || break
    grep -qsxF "$folder" "$HOME/broken" || builds "$folder" $left --all-features || ! cause >/dev/null ||
        echo "xrepotest: tests go without the features in $folder/Cargo.toml that do not build ($(cause))"
done
mv "$CARGO_TARGET_DIR" "$XREPOTEST_CARGO_TARGET"
rm -rf /xrepotest

# A layer keeps no change to a repository's file, so the runner lays these over it.
cut -d ' ' -f 2- "$dropped" | sed "s|^|$PWD/|" | tar -cPf "$XREPOTEST_CARGO_MANIFESTS" -T -
