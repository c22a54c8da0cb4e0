#!/bin/sh
# install.sh FOLDER...: installs each project's bundle into $GEM_HOME.
set -eu
export BUNDLE_SSL_CA_CERT="$SSL_CERT_FILE" BUNDLE_SILENCE_ROOT_WARNING=1 BUNDLE_IGNORE_FUNDING_REQUESTS=1
for folder; do
    export BUNDLE_GEMFILE="$PWD/$folder/Gemfile"
    if [ ! -f "$BUNDLE_GEMFILE" ]; then
        BUNDLE_GEMFILE=$(mktemp -d)/Gemfile
        printf 'source "https://rubygems.org"\ngemspec path: ENV["PROJECT"]\n' >"$BUNDLE_GEMFILE"
        export PROJECT="$PWD/$folder"
    fi
    if grep -qsE '\bgit(hub)?\b' "$BUNDLE_GEMFILE" "$folder"/*.gemspec && ! command -v git >/dev/null; then
        install-packages git >/dev/null
    fi
    bundle install >"$HOME/log" 2>&1 && continue
    grep -q 'native extension' "$HOME/log" || { cat "$HOME/log" && exit 1; }
    install-packages build-essential ruby-dev pkg-config libyaml-dev >/dev/null
    bundle install
done
