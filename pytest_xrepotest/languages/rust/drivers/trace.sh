# trace.sh OUT SECONDS LLVM PROGRAM SOURCES [OPTION]...
# Runs each test of an instrumented program in a process of its own. OUT gets libtest's listing, a map of the
# functions in the folder SOURCES, and each test's result, the functions that it entered and the probe's records.
# Tests that hang must not cost the others their results, so each one halves the SECONDS that a later one has.
out=$1 seconds=$2 llvm=$3 program=$4 sources=$5
shift 5
export XREPOTEST_CARGO="${CARGO:-cargo}" XREPOTEST_REPORT="$out/report.jsonl" CARGO="${0%/*}/cargo-without-builds.sh"
RUSTC_BOOTSTRAP=1 LLVM_PROFILE_FILE="$out/listing.profraw" timeout $seconds \
    "$program" --list -Zunstable-options --format=json >"$out/listing" </dev/null || exit 0
grep -q '"event": "discovered"' "$out/listing" || exit 0
"$llvm/llvm-profdata" merge -o "$out/profile" "$out/listing.profraw" || exit
"$llvm/llvm-cov" export --format=lcov --num-threads=1 --instr-profile="$out/profile" "$program" "$@" --sources "$sources" |
    grep -E '^(SF|FN):' >"$out/functions"

awk -F '"' '$4 == "test" { print $12 }' "$out/listing" | while read -r name; do
    rm -f "$out"/*.profraw "$out/log"
    : >"$out/report.jsonl"
    LLVM_PROFILE_FILE="$out/%m.profraw" timeout -k 1 $seconds \
        "$program" --test-threads=1 --logfile "$out/log" --exact "$name" >/dev/null 2>&1 </dev/null
    status=$?
    [ $status != 124 ] || seconds=$((seconds / 2 + 1))
    echo "test $name $status $(head -n 1 "$out/log")"
    "$llvm/llvm-profdata" merge --sparse --text --num-threads=1 -o - "$out"/*.profraw 2>/dev/null |
        awk '$0 == "# Func Hash:" { print "entered", previous } { previous = $0 }'
    cat "$out/report.jsonl"
done >"$out/tests"
