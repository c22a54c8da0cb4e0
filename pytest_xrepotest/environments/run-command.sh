# COMMAND PATTERN OUT: runs a test command, and keeps the reports that it wrote, each followed by a NUL.
sh -c "$1"
status=$?
IFS=
for report in $2; do
    # One that came with the repository belongs to another user.
    if [ -f "$report" ] && [ -O "$report" ]; then cat -- "$report" && printf '\0'; fi
done >"$3/reports"
exit $status
