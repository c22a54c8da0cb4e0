# [PATH TEXT]...: to be sourced. OPcache keeps each file's real code for all later processes, and the file gets the text.
mkdir "$TMPDIR/ini" "$TMPDIR/opcache"
printf 'opcache.%s\n' enable_cli=1 "file_cache=$TMPDIR/opcache" file_cache_only=1 validate_timestamps=0 \
    file_update_protection=0 optimization_level=0 >"$TMPDIR/ini/opcache.ini"
export PHP_INI_SCAN_DIR="${PHP_INI_SCAN_DIR:-}:$TMPDIR/ini"
while [ $# -gt 0 ]; do
    php -r 'opcache_compile_file($argv[1]);' "$1" >/dev/null 2>&1
    [ -z "$(find "$TMPDIR/opcache" -path "*$1.bin")" ] || cat "$2" >"$1"
    shift 2
done
