# run-mutants.sh BINARY OUT CPU_SECONDS STEPS MUTANT...
# Runs the test once for each mutant. The probe appends its events to the same report.
binary=$1 out=$2 cpu_seconds=$3 steps=$4
shift 4
exec >>"$out/report" 2>/dev/null
for mutant; do
    echo "$mutant $steps" >"$out/switch"
    (
        ulimit -t "$cpu_seconds"
        # With no -test.timeout there is no timer, so the runtime notices a deadlock at once.
        XREPOTEST_FIRST=1 exec setsid "$binary" -test.v -test.paniconexit0 -test.failfast >/dev/null
    ) &
    wait $!
    status=$?
    kill -9 -$!
    eval "$XREPOTEST_TIDY" >/dev/null
    times
    echo "exit $status"
done
