# mutants.sh CPU_SECONDS WALL_SECONDS STEPS NUMBER...
# Runs the answer's tests in a new process for each mutant, and adds libtest's log to the probe's records.
# Where STEPS is "scaled", the budget comes from a run with no mutant.
cpu=$1 wall=$2 steps=$3
shift 3
. "${0%/*}/select.sh"
log=$XREPOTEST_OUT/log report=$XREPOTEST_OUT/report.jsonl
memory_kib=2000000

attempt() {
    : >"$log"
    (
        ulimit -S -t "$cpu"
        [ -z "$memory_kib" ] || ulimit -d "$memory_kib"
        XREPOTEST_MUTANT=$1 XREPOTEST_STEPS=$steps XREPOTEST_STOP_ON=$log exec timeout -k 1 "$wall" \
            "$XREPOTEST_PROGRAM" --test-threads=1 --nocapture --logfile "$log" --exact $names
    ) >/dev/null 2>&1
    status=$?
    eval "$XREPOTEST_TIDY"
    return $status
} 2>/dev/null

if [ "$steps" = scaled ]; then
    # The memory limit is for mutants: a test that needs more by itself goes without.
    attempt 0 || { memory_kib= && : >"$report" && attempt 0; }
    : >>"$report"
    while read -r key count; do
        [ "$key" != '{"steps":' ] || steps=$((200 * ${count%\}} + 500000))
    done <"$report"
    : >"$report"
fi

for number; do
    attempt "$number"
    while IFS= read -r line; do
        # Only a failure's message can hold what JSON would need escaped, and nothing reads that.
        case $line in *[\"\\[:cntrl:]]*) line=$(printf %s "$line" | tr '"\\[:cntrl:]' '[?*]') ;; esac
        printf '{"log": "%s"}\n' "$line"
    done <"$log" >>"$report"
    printf '{"mutant": "%s", "status": %d}\n' "$number" "$status" >>"$report"
done
