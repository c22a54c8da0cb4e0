# OUT ARGUMENT...: turns the profiles in OUT into OUT/counts, in LCOV's format. The arguments name programs and sources.
out=$1 llvm=$(rustc --print=target-libdir)/../bin
shift
"$llvm/llvm-profdata" merge -o "$out/profile" "$out"/*.profraw &&
    "$llvm/llvm-cov" export --format=lcov --num-threads=1 --instr-profile="$out/profile" "$@" >"$out/counts"
