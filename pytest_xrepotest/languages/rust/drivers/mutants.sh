# mutants.sh CPU_SECONDS WALL_SECONDS STEPS NUMBER...
# Runs the answer's tests in a new process for each mutant, and gathers the runs in one report.
# Where STEPS is "scaled", the budget comes from a run with no mutant.
cpu=$1 wall=$2 steps=$3
shift 3
. "${0%/*}/select.sh"
log=$XREPOTEST_OUT/log notes=$XREPOTEST_OUT/notes
memory_kib=2000000

attempt() {
    : >"$log"
    : >"$notes"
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

quote() {
    while IFS= read -r line; do printf '%s %s\n' "$1" "$line"; done <"$2"
}

if [ "$steps" = scaled ]; then
    # The memory limit is for mutants: a test that needs more by itself goes without.
    attempt 0 || { memory_kib= && attempt 0; }
    while read -r kind count; do
        [ "$kind" != steps ] || steps=$((200 * count + 500000))
    done <"$notes"
fi

for number; do
    attempt "$number"
    {
        quote log "$log"
        quote note "$notes"
        echo "end $number $status"
    } >>"$XREPOTEST_OUT/mutants"
done
