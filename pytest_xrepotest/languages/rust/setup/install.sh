#!/bin/sh
# install.sh FOLDER...: downloads each package's dependencies, and builds them as the runner would.
set -eu
export CARGO_HTTP_CAINFO="$SSL_CERT_FILE" CARGO_TERM_COLOR=never
export CARGO_REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS=cargo:token
mkdir -p "$CARGO_HOME"
[ -z "${CARGO_NET_GIT_FETCH_WITH_CLI:-}" ] || install-packages git >/dev/null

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
ln -s "$HOME/.cargo/credentials.toml" "$CARGO_HOME/credentials.toml"
for folder; do (cd "$folder" && cargo fetch --quiet); done
rm "$CARGO_HOME/credentials.toml"

# Build scripts remember their folder, so it is the one that the runner uses.
export CARGO_TARGET_DIR=/xrepotest/tools/target CARGO_INCREMENTAL=0 RUSTC_WRAPPER="$HOME/dependencies-only"
export CARGO_PROFILE_DEV_DEBUG=false CARGO_PROFILE_TEST_DEBUG=false
printf '#!/bin/sh\ncase " $* " in *" --cfg=xrepotest_capture "*) exit 1 ;; esac\nexec "$@" --cap-lints=allow\n' >"$RUSTC_WRAPPER"
chmod +x "$RUSTC_WRAPPER"
mkdir -p "$CARGO_TARGET_DIR"
for folder; do
    (
        cd "$folder"
        # A package that does not build is for the control test to name.
        [ -f src/main.rs ] && [ ! -f src/lib.rs ] && crate=--bins || crate=--lib
        cargo rustc --offline --profile=test "$crate" -- --cfg=xrepotest_capture >/dev/null 2>&1 || true
    )
done
mv "$CARGO_TARGET_DIR" "$XREPOTEST_CARGO_TARGET"
rm -rf /xrepotest
