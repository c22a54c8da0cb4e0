# OUT [PROGRAM PACKAGE]...: runs each test program in its package's folder, and numbers the reports from 0.
out=$1 number=0 status=0
shift
while [ $# -gt 0 ]; do
    (
        cd "$2" || exit
        export CARGO_MANIFEST_DIR="$2"
        # The tests of a procedural macro link to the compiler's libraries.
        export LD_LIBRARY_PATH="$(rustc --print target-libdir):${1%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$1" --list >"$out/$number.list" && "$1" --quiet --logfile "$out/$number.log"
    ) || status=$?
    number=$((number + 1))
    shift 2
done
exit $status
