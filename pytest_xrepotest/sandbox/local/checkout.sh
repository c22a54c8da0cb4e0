# checkout.sh REPO ORIGINALS CHANGED...: removes what has changed, and copies in what the repository then lacks.
repo=$1 originals=$2 here=$(pwd -P) refill=
shift 2
for path; do
    shift
    case $path/ in "$repo"/*) refill=1 ;; esac
    if [ -d "$path" ] && [ ! -L "$path" ]; then
        [ -O "$path" ] || continue
        chmod u+rwx "$path"
        [ "$path" != "$repo" ] || continue
        # A driver would lose its working directory with the folder.
        case $here/ in "$path"/*) continue ;; esac
        chmod -R u+rwX "$path"
    fi
    set -- "$@" "$path"
done
[ $# = 0 ] || rm -rf "$@"
[ -n "$refill" ] || exit 0
# Status 1 also comes from folders that are not ours, whose times cannot be set.
errors=$(LC_ALL=C cp -an "$originals/." "$repo" 2>&1)
case $?:$errors in
*"No space left"* | *"Cannot allocate"* | [!01]:* | ???:*) echo "$errors" | tail -n 3 && exit 1 ;;
esac
