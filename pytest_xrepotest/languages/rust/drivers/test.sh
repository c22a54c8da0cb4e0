# Runs the answer's tests once.
. "${0%/*}/select.sh"
# With no name, libtest would run every test.
[ -n "$names" ] || exit 0
# Captured output would pile up in memory, and be lost at a timeout.
LLVM_PROFILE_FILE="$XREPOTEST_OUT/%m.profraw" exec "$XREPOTEST_PROGRAM" \
    --test-threads=1 --nocapture --logfile "$XREPOTEST_OUT/log" --exact $names
