# Sourced by the other drivers. Sets $names to the answer's tests: those that the program itself
# places on the answer's lines. So the repository's tests are left out, however they were loaded.
set -f
names=$(
    RUSTC_BOOTSTRAP=1 LLVM_PROFILE_FILE=/dev/null "$XREPOTEST_PROGRAM" --list -Zunstable-options --format=json |
        awk -F '"' '
            $4 == "suite" && $8 == "completed" { complete = 1 }
            $4 == "test" && index($0, "\"source_path\": \"" ENVIRON["XREPOTEST_FILE"] "\", ") {
                line = $0
                sub(/.*"start_line": /, "", line)
                if (line + 0 >= ENVIRON["XREPOTEST_FIRST"] && line + 0 <= ENVIRON["XREPOTEST_LAST"]) print $12
            }
            END { exit !complete }'
) || exit
printf '%s\n' "$names" >"$XREPOTEST_OUT/names"
