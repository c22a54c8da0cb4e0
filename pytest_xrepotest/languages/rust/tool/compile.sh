set -eu
built=$(CARGO_PROFILE_DEV_DEBUG=false cargo build --offline --quiet ${PROGRAM:+--bin "$PROGRAM"} --message-format=json-render-diagnostics)
programs=$(printf '%s\n' "$built" | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')
if [ ! -f "$programs" ]; then
    echo "The package must build one program, or --program must name one. It builds:" $(echo "${programs:-none}" | sed 's,.*/,,')
    exit 1
fi
cp "$programs" executable
