# image.sh BUILDER REPO FUNCTION ARGUMENT...: looks into the image as root. It needs coreutils, findutils, tar and setpriv.
builder=$1 repo=$2
shift 2
export LC_ALL=C

as_builder() {
    setpriv --reuid "$builder" --regid "$builder" --clear-groups --inh-caps=-all --no-new-privs "$@"
}

# sizes FOLDER: of each repository that comes with the image, in KiB.
sizes() {
    for folder in "$1"/*/; do
        [ ! -d "$folder" ] || du -sk --apparent-size --exclude=.git "$folder" || return
    done
}

# closed FOLDER...: those that the builder cannot read in full.
closed() {
    for folder; do
        if [ -d "$folder" ] && [ -n "$(as_builder find "$folder" ! -type l ! -readable -print -quit 2>&1)" ]; then
            echo "$folder"
        fi
    done
}

# adopt FOLDER: copy a repository from the image, which is read-only, and make it the builder's.
adopt() {
    tar -cf - -C "$1" --exclude=.git --mode=u+rwX,go+rX,go-w . | as_builder tar -xmf - -C "$repo"
}

# restore ARCHIVE: what an install added to the repository.
restore() {
    as_builder tar -xmf "$1" -C "$repo"
}

"$@"
