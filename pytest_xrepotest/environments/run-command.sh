# COMMAND PATTERN OUT: runs a test command, and keeps the reports that it wrote, each followed by a NUL.
IFS=
# Those that came with the repository are dated back, which tells them from those that the command writes.
for report in $2; do touch -c -d @0 -- "$report" 2>/dev/null; done
sh -c "$1"
status=$?
for report in $2; do
    if [ -f "$report" ] && [ -O "$report" ] && [ "$(stat -Lc %Y -- "$report")" != 0 ]; then
        cat -- "$report" && printf '\0'
    fi
done >"$3/reports"
exit $status
