# Sourced by the other drivers. Sets $names to the answer's tests: those that the program places on the answer's
# lines, and those that it does not have without the answer. A macro's tests are placed where it is defined.
set -f
names=$(
    RUSTC_BOOTSTRAP=1 LLVM_PROFILE_FILE=/dev/null "$XREPOTEST_PROGRAM" --list -Zunstable-options --format=json |
        awk -F '"' '
            BEGIN { while ((getline name <ENVIRON["XREPOTEST_FOREIGN"]) > 0) foreign[name] = 1 }
            $4 == "suite" && $8 == "completed" { complete = 1 }
            $4 == "test" {
                line = $0
                sub(/.*"start_line": /, "", line)
                in_file = index($0, "\"source_path\": \"" ENVIRON["XREPOTEST_FILE"] "\", ")
                on_lines = line + 0 >= ENVIRON["XREPOTEST_FIRST"] && line + 0 <= ENVIRON["XREPOTEST_LAST"]
                if (!($12 in foreign) || (in_file && on_lines)) print $12
            }
            END { exit !complete }'
) || exit
printf '%s\n' "$names" >"$XREPOTEST_OUT/names"
