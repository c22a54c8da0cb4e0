# run-mutants.sh BINARY OUT CPU_SECONDS STEPS MUTANT...
# Runs the test once for each mutant. The probe appends its events to the same report.
binary=$1 out=$2 cpu_seconds=$3 steps=$4
shift 4
exec >>"$out/report.jsonl" 2>/dev/null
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
    # The second line has the CPU time of all children so far. In a subshell it would be zero.
    before=$after
    times >"$out/times"
    { read -r after && read -r after; } <"$out/times"
    printf '{"mutant": "%s", "status": %d, "cpu_before": "%s", "cpu_after": "%s"}\n' "$mutant" $status "$before" "$after"
done
