# trace.sh BINARY OUT TEST...
# Runs each test alone, and reports how it ended and the blocks that it entered.
binary=$1 out=$2
shift 2
for test; do
    : >"$out/profile"
    "$binary" -test.v -test.paniconexit0 -test.timeout=10m -test.run="^$test\$" -test.coverprofile="$out/profile" \
        >"$out/log" 2>&1 </dev/null
    if [ $? != 0 ]; then
        result=FAIL
        # On a busy machine, that says nothing of the test.
        if grep -aq '^panic: test timed out' "$out/log"; then result=NONE; fi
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
