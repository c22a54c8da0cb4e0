#!/bin/sh
# install.sh FOLDER...: fills each package's vendor folder.
set -eu
export COMPOSER_ALLOW_SUPERUSER=1 COMPOSER_CAFILE="$SSL_CERT_FILE" COMPOSER_HOME="$HOME/.composer"
export COMPOSER_ROOT_VERSION="${COMPOSER_ROOT_VERSION:-1.0.0}" COMPOSER_VENDOR_DIR=vendor
[ -e "$COMPOSER_HOME" ] || [ ! -d "$HOME/.config/composer" ] || COMPOSER_HOME=$HOME/.config/composer
[ -n "${XREPOTEST_FOR_TESTS:-}" ] || export COMPOSER_NO_DEV=1
install() { composer --working-dir="$folder" install --no-scripts --no-interaction --no-progress --no-ansi; }
for folder; do
    if ! install >"$HOME/log" 2>&1; then
        grep -qE 'git( was|:) not found' "$HOME/log" || { cat "$HOME/log" && exit 1; }
        install-packages git >/dev/null
        install
    fi
    # The runner makes it anew, since a class map would miss what is added to the sources later.
    rm "$folder/vendor/autoload.php"
done
