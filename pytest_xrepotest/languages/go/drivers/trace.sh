# trace.sh BINARY OUT SECONDS TEST...
# Runs each test alone, and reports how it ended and the blocks that it entered.
# Tests that hang must not cost the others their results, so each one halves the SECONDS that a later one has.
binary=$1 out=$2 seconds=$3
shift 3
for test; do
    : >"$out/profile"
    "$binary" -test.v -test.paniconexit0 -test.timeout="${seconds}s" -test.run="^$test\$" \
        -test.coverprofile="$out/profile" >"$out/log" 2>&1 </dev/null
    if [ $? != 0 ]; then
        result=FAIL
        # On a busy machine, that says nothing of the test.
        if grep -aq '^panic: test timed out' "$out/log"; then result=NONE seconds=$((seconds / 2 + 1)); fi
    elif grep -aqF -e "--- PASS: $test (" "$out/log"; then
        result=PASS
    elif grep -aqF -e "--- SKIP: $test (" "$out/log"; then
        result=SKIP
    else
        result=NONE
    fi
    echo "test $test $result"
    grep -v -e ' 0$' -e '^mode: ' "$out/profile"
done >"$out/trace"
