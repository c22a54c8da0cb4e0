# embed.sh COPY TOOL ARGUMENT...
# For the go command's -toolexec. Where the overlay has COPY compiled, `//go:embed` gets COPY.shown.
export COPY="$1"
shift
previous=
for argument; do
    [ "$previous" != -embedcfg ] || perl -pi -e 's/"\Q$ENV{COPY}\E"/"$ENV{COPY}.shown"/' "$argument"
    previous=$argument
done
exec "$@"
