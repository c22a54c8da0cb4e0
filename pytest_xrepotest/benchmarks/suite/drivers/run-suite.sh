# run-suite.sh ARCHIVE OUT MOST_BYTES, in the workspace. It is the same for the tool and for each mutant.
archive=$1 out=$2 most=$3
tar -xf "$archive" || exit
if [ -n "${XREPOTEST_KEY:-}" ]; then
    rm -f "$archive"
    export PYTHONPATH="${0%/*}/guard${PYTHONPATH:+:$PYTHONPATH}" PYTEST_PLUGINS="xrepotest_guard${PYTEST_PLUGINS:+,$PYTEST_PLUGINS}"
fi

# A run of the tool that never ends fails its own test, and not the whole suite.
watch() {
    while sleep 1; do
        read -r now _ </proc/uptime
        for file in /proc/[0-9]*/stat; do
            read -r line <"$file" || continue
            set -f -- $line
            set +f
            if [ "$2" = "(executable)" ] && [ $((${now%.*} - ${22} / 100)) -gt "$patience" ]; then kill -9 "$1"; fi
        done
    done
}
patience=${PROGRAMBENCH_SUBPROCESS_TIMEOUT:-300}
[ "$patience" = 0 ] || watch >/dev/null 2>&1 &

if python=$(command -v python3) && ! command -v python >/dev/null; then
    mkdir /tmp/.bin && ln -s "$python" /tmp/.bin/python && PATH=/tmp/.bin:$PATH
fi
cores=$(nproc)
OMP_NUM_THREADS=1 PYTEST_XDIST_AUTO_NUM_WORKERS=${PYTEST_XDIST_AUTO_NUM_WORKERS:-$((cores > 2 ? 2 : cores))} ./eval/run.sh

[ "$(stat -c %X executable)" = 0 ] || : >"$out/invoked"
if [ -f eval/results.xml ]; then
    if [ "$(stat -Lc %s eval/results.xml)" -gt "$most" ]; then : >"$out/too-large"; else cat eval/results.xml >"$out/results.xml"; fi
fi
