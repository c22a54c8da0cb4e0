# record.sh FOLDER PACKAGE TOOL ARGUMENT...
# The go command's -toolexec. It notes in FOLDER how the tests of PACKAGE are compiled, vetted and linked.
# A note has a line with GOROOT, a line with the arguments, and then the tool's configuration.
folder=$1 package=$2
shift 2
case ${1##*/}:${TOOLEXEC_IMPORTPATH:-} in
"compile:$package [$package.test]") note=compile ;;
"vet:$package [$package.test]") note=vet ;;
"vet:${package}_test [$package.test]") note=external-vet ;;
"link:$package.test") note=link ;;
*) exec "$@" ;;
esac
GOGC=off GOMEMLIMIT=512MiB "$@"
status=$?
for argument; do
    case $argument in */importcfg | */importcfg.link | */vet.cfg) configuration=$argument ;; esac
done
# What vet dislikes does not make its command wrong.
if [ $status = 0 ] || [ "${note#external-}" = vet ]; then
    {
        printf '%s\n' "${GOROOT:-}"
        printf '%s\t' "$@"
        echo
        cat "$configuration"
    } >"$folder/$note"
fi
exit $status
