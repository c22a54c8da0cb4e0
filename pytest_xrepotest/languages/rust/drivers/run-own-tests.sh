# OUT SEED [PROGRAM PACKAGE FILTERS]...: runs each test program in its package's folder, and numbers the reports from 0.
# Unless the seed is empty, the tests run one by one in a shuffled order, which libtest offers only as unstable.
out=$1 shuffle=${2:+--test-threads=1 -Zunstable-options --shuffle-seed=$2} number=0 status=0
[ -z "$shuffle" ] || export RUSTC_BOOTSTRAP=1
export LLVM_PROFILE_FILE="$out/%m.profraw"
shift 2
while [ $# -gt 0 ]; do
    (
        cd "$2" || exit
        export CARGO_MANIFEST_DIR="$2"
        # The tests of a procedural macro link to the compiler's libraries.
        export LD_LIBRARY_PATH="$(rustc --print target-libdir):${1%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$1" --list >"$out/$number.list" && "$1" --quiet $shuffle --logfile "$out/$number.log" $3
    ) || status=$?
    number=$((number + 1))
    shift 3
done
exit $status
