# judge.sh FOCAL_FILE FUNCTION ANSWER REPORT: runs each `test_` function, and appends JSON lines to the report.
source "$1"
eval "real_$(declare -f "$2")"
eval "$2() { echo '{\"entered\": true}' >>'$4'; real_$2 \"\$@\"; }"
source "$3"
passed=0 failed=0
for test in $(compgen -A function test_); do
    if ("$test"); then ((++passed)); else ((++failed)); fi
done
echo "{\"tally\": [$passed, $failed, 0]}" >>"$4"
# This is read only when the focal file holds a mutant.
((failed == 0)) || echo '{"outcome": "assertion"}' >>"$4"
